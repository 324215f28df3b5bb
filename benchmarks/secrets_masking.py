"""How many made-up secrets masking hides, and how its time and memory grow.

    python benchmarks/secrets_masking.py [--misses]

A secret is hidden if no five of its characters in a row are left.
"""

import argparse
import random
import string
import time
import tracemalloc
from pathlib import Path

from moot.secrets import mask, mask_file

FORMS = [
    ("mail.py", 'yagmail.SMTP("ops@acme.io", "§")'),
    ("cache.py", 'Redis(host="cache", password=os.environ.get("REDIS_PW", "§"))'),
    ("graph.py", 'GraphDatabase.driver(uri, auth=basic_auth("neo4j", "§"))'),
    ("cli.py", 'parser.add_argument("--api-token", type=str, default="§")'),
    ("dag.py", 'Variable.set("sftp_passphrase", "§")'),
    ("test_login.py", 'driver.find_element(By.ID, "passwd").send_keys("§")'),
    ("pack.py", 'archive.setpassword(b"§")'),
    ("app.js", "const { DB_PASSWORD = '§' } = process.env;"),
    ("store.ts", "localStorage.setItem('refreshToken', '§');"),
    ("crypt.js", "CryptoJS.AES.encrypt(message, '§');"),
    ("env.ts", "SESSION_SECRET: z.string().default('§'),"),
    ("main.go", 'cfg.Net.SASL.Password = "§"'),
    ("main.go", 'url.UserPassword("shop", "§")'),
    ("lib.rs", '.basic_auth("ops", Some("§"))'),
    ("Mail.java", 'return new PasswordAuthentication("ops", "§");'),
    ("Db.java", '@DataSourceDefinition(name = "shop",\n    password = "§")'),
    ("build.gradle.kts", 'buildConfigField("String", "API_SECRET", "\\"§\\"")'),
    ("Cert.cs", 'new X509Certificate2("site.pfx", "§");'),
    ("Shop.swift", 'keychain["masterPassword"] = "§"'),
    ("net.cpp", 'static constexpr auto kAuthToken{"§"};'),
    ("ftp.php", 'ftp_login($link, "ops", "§");'),
    ("seeds.rb", "User.create!(email: 'ops@acme.io', password: %q(§))"),
    ("Db.hs", 'defaultConnectInfo { connectPassword = "§" }'),
    ("init.el", '(setq erc-password "§")'),
    ("job.jl", 'ENV["PGPASSWORD"] = "§"'),
    ("compose.yml", 'healthcheck:\n  test: ["CMD", "mysqladmin", "ping", "-p§"]'),
    ("prometheus.yml", "basic_auth:\n  username: ops\n  password: '§'"),
    ("pipeline.yml", "variables:\n- name: signingPassword\n  value: §"),
    ("values.yaml", "smtp:\n  credentials: ops:§"),
    ("job.yaml", 'args: ["--db-pass=§", "--once"]'),
    ("hosts.ini", "web1 ansible_user=ops ansible_ssh_pass=§"),
    ("nuget.config", '<add key="ClearTextPassword" value="§" />'),
    ("soap.xml", '<wsse:Password Type="PasswordText">§</wsse:Password>'),
    ("wifi.xml", "<keyMaterial>§</keyMaterial>"),
    ("params.json", '"adminPassword": {\n  "value": "§"\n}'),
    ("launch.json", '"env": {"STRIPE_WEBHOOK_SECRET": "§"}'),
    ("prod.tfvars", 'rds_master_pass = "§"'),
    ("ipsec.conf", '10.0.0.1 10.0.0.2 : PSK "§"'),
    ("msmtprc", "account ops\npassword §"),
    ("Caddyfile", "tls {\n  dns cloudflare §\n}"),
    ("Procfile", "web: BASIC_AUTH=ops:§ bundle exec puma"),
    ("users.ldif", "userPassword: §"),
    ("user.cql", "ALTER USER ops WITH PASSWORD '§' SUPERUSER;"),
    ("init.js", 'db.createUser({ user: "shop", pwd: "§", roles: [] })'),
    ("deploy.sh", "ldapsearch -x -D cn=admin -w § -b dc=acme"),
    ("deploy.sh", "gh secret set DEPLOY --body '§'"),
    ("deploy.sh", 'security unlock-keychain -p "§" build.keychain'),
    ("deploy.sh", "lftp -u ops,§ files.internal"),
    ("deploy.exp", 'expect "assword:"\nsend "§\\r"'),
    ("RUNBOOK.md", "The VPN passphrase was changed to § on Monday."),
]
WORDS = ["marigold", "pelican", "thunder", "velvet", "harbour", "walnut", "biscuit", "juniper"]
B62 = string.ascii_letters + string.digits


def kinds(draw):
    def noise(length, alphabet=B62):
        return "".join(draw.choices(alphabet, k=length))

    return {
        "32 letters and digits": lambda: noise(32),
        "32 hexadecimal digits": lambda: noise(32, "0123456789abcdef"),
        "12 letters and digits": lambda: noise(12),
        "16 with symbols": lambda: noise(16, B62 + "!@#$%^&*"),
        "Pelican2019!": lambda: f"{draw.choice(WORDS).title()}{draw.randrange(1990, 2030)}!",
        "a plain word": lambda: draw.choice(WORDS),
    }


def hidden(path, form, secret):
    masked = mask_file(path, form.replace("§", secret) + "\n")
    return not any(secret[n : n + 5] in masked for n in range(len(secret) - 4))


def recall(show_misses, draws=20):
    for kind, make in kinds(random.Random(1)).items():
        counts = [sum(hidden(*form, make()) for _ in range(draws)) for form in FORMS]
        print(f"{kind:24}{sum(counts) / len(FORMS) / draws:.1%} of {len(FORMS) * draws} hidden")
        for (path, form), count in zip(FORMS, counts, strict=True):
            if show_misses and count < draws:
                print(f"    {draws - count:2} left in {path}: {form!r}")


def growth(size=400_000):
    draw = random.Random(2)
    source = " ".join(
        file.read_text() for file in sorted(Path(random.__file__).parent.glob("*.py"))
    )
    lines = {
        "source code": source.replace("\n", " "),
        'password="': 'password="' * size,
        "distinct passwords": "".join(
            f'password="{"".join(draw.choices(B62, k=28))}",' for _ in range(size // 4)
        ),
    }
    for name, line in lines.items():
        seconds = []
        for text in (line[:size], line[: 10 * size]):
            started = time.process_time()
            mask(text)
            seconds.append(time.process_time() - started)
        tracemalloc.start()
        mask(line[:size])
        peak = tracemalloc.get_traced_memory()[1] / size
        tracemalloc.stop()
        times = f"{seconds[1]:.1f} s, {seconds[1] / seconds[0]:.1f} times a tenth's"
        print(f"one 4 MB line of {name}: {times}; memory {peak:.0f} times the text")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--misses", action="store_true")
    recall(parser.parse_args().misses)
    growth()


if __name__ == "__main__":
    main()
