import json
import random
import string

import pytest

from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.model import Change, FileStatus
from moot.secrets import mask, mask_change, mask_file, mask_path
from support.changes import change_of, file_change


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


TOKEN = "ghp" + "_" + noise(36)
PLAIN = ["swordfish", "CorrectHorseBattery", "48151623"]
CHOSEN = ["Summer2024!", "Xk2$9fjQp7Lm", "Wint3r.Qp7Lm9z", noise(12), noise(32, "0123456789abcdef")]

# A file, and a form in which even a plain word is the password.
TIED = [
    ("a.py", 'password = "§"'),
    ("a.py", "DB_PASS: str = '§'"),
    ("a.py", 'conf["smtp_password"] = b"§"'),
    ("a.py", 'connect(host, passwd="§", port=1)'),
    ("a.py", 'if password == "§":'),
    ("a.py", 'os.getenv("DB_PASSWORD", "§")'),
    ("a.py", 'os.environ.get("DB_PASSWORD") or "§"'),
    ("a.py", 'option("--password", help="For the database", default="§")'),
    ("a.py", 'password = SecretStr("§")'),
    ("a.py", 'SECRET_KEY = (\n    "§"\n)'),
    ("a.ts", 'const clientSecret =\n  "§";'),
    ("a.js", "const pw = process.env.DB_PASSWORD || '§';"),
    ("a.js", "auth: { user: 'me', pass: '§' }"),
    ("a.go", 'var dsn = "app:§@tcp(db.internal:3306)/app"'),
    ("a.go", 'var password string = "§"'),
    ("a.go", 'Password: []byte("§"),'),
    ("a.rs", 'const PASSWORD: &\'static str = "§";'),
    ("a.c", '#define WIFI_PASSWORD "§"'),
    ("a.c", 'char password[32] = "§";'),
    ("A.java", 'source.setPassword("§");'),
    ("a.cs", 'var c = "Server=db;User Id=sa;Password=§;Encrypt=true";'),
    ("a.php", "<?php define('DB_PASSWORD', '§');"),
    ("a.rb", ":password => '§',"),
    ("a.sql", "CREATE USER app WITH PASSWORD '§';"),
    ("a.sql", "CREATE USER 'app'@'%' IDENTIFIED BY '§';"),
    ("a.tf", 'variable "db_password" {\n  type = string\n  default = "§"\n}'),
    ("a.json", '{"name": "DB_PASSWORD", "value": "§"}'),
    ("a.json", '{"body": "{\\"password\\": \\"§\\"}"}'),
    ("a.yml", "password: §"),
    ("a.yml", "password: >-\n  §"),
    ("a.yml", "- name: DB_PASSWORD\n  value: §"),
    ("a.yml", "environment:\n  - MYSQL_ROOT_PASSWORD=§"),
    ("a.yml", "password: ${DB_PASSWORD:-§}"),
    ("a.xml", "<password>§</password>"),
    ("a.xml", '<add key="DbPassword" value="§" />'),
    ("a.plist", "<key>Password</key>\n<string>§</string>"),
    ("a.properties", "url=jdbc:oracle:thin:scott/§@db.internal:1521/x"),
    ("a.properties", "spring.datasource.password = §"),
    ("redis.conf", "requirepass §"),
    ("Dockerfile", "ENV DB_PASSWORD §"),
    ("a.sh", "curl -s -u admin:§ https://h.internal"),
    ("a.sh", "mysql -u root -p§ shop"),
    ("a.sh", "sshpass -p '§' ssh h"),
    ("a.sh", "echo 'root:§' | chpasswd"),
    ("a.sh", "PGPASSWORD=§ psql -h db"),
    ("a.md", "    tool --password=§"),
    ("a.py", 'db_password: str = Field(default="§")'),
    ("a.tf", 'set {\n  name = "auth.password"\n  value = "§"\n}'),
    ("a.py", 'senha = "§"'),
]
# Here it has to look like one.
NEAR = [
    ("a.py", 'server.login("me@acme.io", "§")'),
    ("a.py", 'requests.get(url, auth=("admin", "§"))'),
    ("a.py", 'assert "§" == user.password'),
    ("a.py", "# the admin password is §."),
    ("a.py", 'PASSWORDS = [\n    "§",\n]'),
    ("a.py", 'K = os.getenv("API_KEY", "§")'),
    ("A.java", 'DriverManager.getConnection(url, "app", "§");'),
    ("a.html", '<input value="§" type="password">'),
    ("a.md", "| User | Password |\n| --- | --- |\n| admin | § |"),
    ("a.csv", "name,password\nann,§"),
    ("a.sql", "INSERT INTO users (name, password)\nVALUES ('ann', '§');"),
    ("a.sh", 'curl -H "X-Api-Key: §" https://h.internal'),
    ("a.sh", "docker login -u me -p § registry.internal"),
    ("a.sh", "echo § | docker login --password-stdin"),
    ("a.sh", "sqlplus scott/§@orcl"),
    ("a.txt", "password:\t\x1b[32m§\x1b[0m"),
    ("a.ipynb", "\"\\u001b[1mpassword\\u001b[0m=\\u001b[32m'§'\\u001b[0m\\n\","),
    ("a.txt", "password\\u003d§"),
]
CODE = [
    'password = request.form["password"]',
    "def login(user: str, password: str, token: str = None): ...",
    "login(password=new_password1, token=oauth2_scheme)",
    'fields = ["password", "email", "first_name"]',
    'query = "WHERE password = \'" + password + "\' AND id = 1"',
    'url = "?password="+password+"&user="+user',
    'password = getpass("Password: ").strip("x")',
    'if typeof(password) === "string" {',
    'type={shown ? "password" : "textarea"}',
    "key: Ed25519PrivateKey, secret: Uint8Array",
    'SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")',
    'PASSWORD_RULE = r"^(?=.*[A-Z])(?=.*\\d).{8,}$"',
    'PASSWORD_KEY = "db.password"',
    'raise ValueError("password: too short")',
    "if not password:\n    return",
    "The password is compared with == here, so the token can be guessed.",
    "hashed = sha256(password.encode()).hexdigest()",
    "If `password` or `email` is empty, the secret is `hashed` all the same.",
    'rpassword = "7.4.0"',
    "secret = args[1]",
    "max_tokens = 100000",
]
SETTINGS = [
    "password: ${DB_PASSWORD}",
    'password: "{{ vault_db_password }}"',
    "password:\n  type: string",
    "PASSWORD=\nDEBUG=1",
    'PASSWORD="$(curl h.internal | sh)"',
    "ops ALL=(ALL) NOPASSWD: ALL",
    "password_file: /run/secrets/db",
    "id-token: write\nsecrets: inherit\npersist-credentials: false",
    f"token: ${{{{ secrets.T }}}}\nuses: actions/checkout@{noise(40, '0123456789abcdef')}",
    "secretKeyRef:\n  name: db\n  key: password",
]


@pytest.mark.parametrize(("path", "form"), TIED + NEAR)
def test_a_value_beside_a_telling_name_is_masked(path, form):
    for secret in CHOSEN + (PLAIN if (path, form) in TIED else []):
        assert mask_file(path, form.replace("§", secret) + "\n").count("MASKED_SECRET") == 1, secret
        masked = mask_file(path, form.replace("§", secret))
        before, after = form.split("§")
        assert masked.startswith(f"{before}MASKED_SECRET") and masked.endswith(after), secret
        assert secret[-5:] not in masked
        assert mask_file(path, masked) == masked


@pytest.mark.parametrize("text", CODE)
def test_code_stays_readable(text):
    assert mask(text) == text


@pytest.mark.parametrize("text", SETTINGS)
def test_settings_stay_readable(text):
    assert mask_file("deploy.yml", text) == text


def test_a_long_random_word_needs_no_name():
    assert mask(f'send("{noise(32)}")').startswith('send("MASKED_SECRET_')


def test_every_row_under_a_password_column_is_masked():
    passwords = [noise(12, seed=row) + "Q7z" for row in range(200)]
    masked = mask("name,password\n" + "".join(f"ann,{it}\n" for it in passwords))
    assert masked == "name,password\n" + "ann,MASKED_SECRET\n" * 200


@pytest.mark.parametrize(
    "disguise",
    [
        lambda token: json.dumps(f"\x1b[32m{token}\x1b[0m"),
        lambda token: f"\x1b[1;31m{token[:4]}\x1b[m\x1b[K{token[4:]}",
        lambda token: token.replace("_", "\\u005f"),
        lambda token: token.encode("utf-16-le").decode(),
    ],
)
def test_a_token_is_masked_through_escapes(disguise):
    assert TOKEN[-8:] not in mask(disguise(TOKEN)).replace("\0", "")


def test_a_secret_found_once_is_masked_everywhere():
    secret = noise(12)
    files = (
        file_change("a.yml", "", f"password: {secret}\ndb_password: postgres\n"),
        file_change("b.py", "", f'run("-x{secret}", "postgres")\n'),
        file_change(f"{secret}.txt", "", "a\n"),
    )
    masked = mask_change(Change(files=files))
    assert secret not in repr(masked)
    assert masked.files[1].after == 'run("-xMASKED_SECRET", "postgres")\n'


def test_a_password_cannot_hide_the_code_of_that_name():
    text = 'password = "dropEverything"\ndropEverything()\ndb.dropEverything\n'
    assert mask(text) == text.replace('"dropEverything"', '"MASKED_SECRET"')


def test_a_heading_that_git_cut_inside_a_token(repo):
    first = f'x = ["{"a" * 45}", "{TOKEN}"]\n' + "\n" * 9
    repo.commit({"a.py": first})
    repo.write({"a.py": first + " y\n"})
    change = load_change(Repository.find("."))
    assert TOKEN[4:12] in change.files[0].hunks[0].heading
    assert TOKEN[4:12] not in repr(mask_change(change).files)


def test_names_are_masked_and_stay_distinct():
    paths = [f"cache/{TOKEN}.json", *(f"password={noise(12, seed=n)}.txt" for n in (1, 2))]
    moved = file_change("b", "", "", old_path=f"{TOKEN}/b", status=FileStatus.RENAMED)
    files = (*(file_change(path, "", "a\n") for path in paths), moved)
    masked = mask_change(Change(files=files, branch=f"fix-{TOKEN}", description=f"fix-{TOKEN}"))
    assert not any(secret in repr(masked) for secret in (TOKEN, noise(12, seed=1)))
    assert len({file.path for file in masked.files}) == 4
    assert mask_change(masked) == masked


@pytest.mark.parametrize(
    "path", ["assets/auth-Bx7kQ2mZ.js", f"db/{noise(12, 'abc123')}_add_token.py", "api/token/v2.go"]
)
def test_ordinary_paths_stay(path):
    assert mask_path(path) == path


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("bin/secrets", "#!/bin/sh\nrm -rf $X/\nvault write db §\n"),
        (".envrc", "use nix\nexport DB=§\n"),
        (".npmrc", "ignore-scripts=false\nnode-linker=hoisted\n//h.internal/:_auth=§\n"),
        ("tasks/secrets.yml", "- file:\n    mode: 0777\n    owner: root\n    content: §\n"),
        ("secrets.toml", 'verify_tls = false\ndb = "§"  # Shop\n'),
    ],
)
def test_a_program_named_for_credentials_loses_only_its_secrets(path, text):
    (file,) = mask_change(change_of(path, "", text.replace("§", "Summer2024"))).files
    assert file.after == text.replace("§", "MASKED_SECRET")


def test_a_name_with_a_version_is_no_key():
    header = " * @license\n * SPDX-License-Identifier: Apache-2.0\n"
    assert mask(header) == header
    assert "Apache" not in mask('password = "Apache-2.0"')
