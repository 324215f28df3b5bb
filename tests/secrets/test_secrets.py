import ast
import base64
import json
import random
import string
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot import merge
from moot.change.model import Change
from moot.reviewers import secrets
from moot.secrets import mask, mask_change
from moot.synthesis.identity import dismissal_for
from support.changes import change_of, file_change

HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def github(seed=0):
    return "ghp" + "_" + noise(36, seed=seed)


def url(password, host="db.acme.io", user="app"):
    return "postgres:/" + f"/{user}:{password}@{host}/shop"


def body(seed=0, lines=12):
    alphabet = string.ascii_letters + string.digits + "+/"
    return [noise(64, alphabet, (seed, n)) for n in range(lines)] + [noise(18, seed=seed) + "=="]


def pem(label="RSA PRIVATE KEY", seed=0):
    return [f"-----BEGIN {label}-----", *body(seed), f"-----END {label}-----"]


def find_secrets(change):
    return list(secrets.review(change).findings)


def added(text, path="app.py", **options):
    return find_secrets(change_of(path, "", text + "\n", **options))


def leaks(secret, shown):
    """Whether any eight characters in a row got through."""
    return any(secret[n : n + 8] in str(shown) for n in range(len(secret) - 7))


TOKENS = [
    ("age-key", "AGE-SECRET-KEY-1", noise(58, UPPER)),
    ("anthropic-key", "sk-ant-api03-", noise(93) + "AA"),
    ("api-key", "sk-", noise(32, HEX)),
    ("api-key", "xai-", noise(80)),
    ("aws-key", "AKIA", noise(16, UPPER)),
    ("aws-secret", "aws_secret_access_key=", noise(20) + "/" + noise(19)),
    ("databricks-token", "dapi", noise(32, HEX)),
    ("digitalocean-token", "dop_v1_", noise(64, HEX)),
    ("docker-token", "dckr_pat_", noise(27)),
    ("github-token", "ghs_", noise(36)),
    ("github-token", "github_pat_", noise(22) + "_" + noise(59)),
    ("gitlab-token", "glpat-", noise(20)),
    ("gitlab-token", "glpat-", noise(40) + ".01." + noise(9, HEX)),
    ("google-key", "AIza", noise(35)),
    ("google-oauth", "GOCSPX-", noise(28)),
    ("grafana-token", "glsa_", noise(32) + "_" + noise(8, HEX)),
    ("groq-key", "gsk_", noise(52)),
    ("huggingface-token", "hf_", noise(34, string.ascii_letters)),
    ("jwt", "eyJ", f"{noise(30)}.eyJ{noise(50)}.{noise(43)}"),
    ("linear-key", "lin_api_", noise(40)),
    ("npm-token", "npm_", noise(36)),
    ("openai-key", "sk-proj-", noise(74) + "-_" + noise(80)),
    ("openrouter-key", "sk-or-v1-", noise(64, HEX)),
    ("pypi-token", "pypi-AgE", noise(150)),
    ("rubygems-key", "rubygems_", noise(48, HEX)),
    ("sendgrid-key", "SG.", noise(22) + "." + noise(43)),
    ("sentry-token", "sntryu_", noise(64, HEX)),
    ("shopify-token", "shpat_", noise(32, HEX)),
    ("slack-token", "xoxb-", f"123456789012-1234567890123-{noise(24)}"),
    ("slack-webhook", "https://hooks.slack.com/services/", f"T{noise(9)}/B{noise(8)}/{noise(24)}"),
    ("stripe-key", "sk_live_", noise(24)),
    ("atlassian-token", "ATATT3x", noise(170) + "=" + noise(8, HEX)),
    ("bedrock-key", "ABSK", noise(126) + "=="),
    ("circleci-token", "CCIPAT_", noise(22) + "_" + noise(40, HEX)),
    ("discord-webhook", "https://discord.com/api/webhooks/", f"{noise(18, '12345')}/{noise(68)}"),
    ("doppler-token", "dp.pt.", noise(43)),
    ("fly-token", "fm2_", noise(120)),
    ("github-token", "ghs_4821_", f"eyJ{noise(30)}.eyJ{noise(300)}.{noise(86)}"),
    ("gitlab-token", "glagent-", noise(50)),
    ("heroku-key", "HRKU-AA", noise(58)),
    ("langsmith-key", "lsv2_pt_", noise(32, HEX) + "_" + noise(10, HEX)),
    ("notion-token", "ntn_", noise(11, string.digits) + noise(35)),
    ("nvidia-key", "nvapi-", noise(64)),
    ("onepassword-token", "ops_eyJ", noise(600)),
    ("planetscale-token", "pscale_pw_", noise(43)),
    ("postman-key", "PMAK-", noise(24, HEX) + "-" + noise(34, HEX)),
    ("private-key", "", base64.b64encode("\n".join(pem()).encode()).decode()),
    ("pulumi-token", "pul-", noise(40, HEX)),
    ("replicate-token", "r8_", noise(37)),
    ("square-token", "sq0atp-", noise(22)),
    ("supabase-token", "sbp_", noise(40, HEX)),
    ("tailscale-key", "tskey-auth-", noise(12) + "CNTRL-" + noise(33)),
    ("vault-token", "hvs.", noise(95)),
]


@pytest.mark.parametrize(("rule", "prefix", "rest"), TOKENS, ids=[row[1] for row in TOKENS])
def test_a_known_format_is_reported_and_masked(rule, prefix, rest):
    change = change_of("app.py", "import os\n", f'import os\nvalue = "{prefix}{rest}"\n')
    (finding,) = find_secrets(change)
    (masked,) = mask_change(change).files
    assert (finding.reviewer, finding.rule, finding.line) == ("secrets", rule, 2)
    assert finding.quote == masked.added()[0].text
    assert not leaks(rest, (finding, masked))
    ast.parse(masked.after)


@pytest.mark.parametrize("frame", ["{}", "a\\n{}", "?q=a%20{}&b", "KEY_{}", "密钥{}です", "`{}`."])
def test_a_token_is_found_whatever_surrounds_it(frame):
    assert [finding.rule for finding in added(frame.format(github()))] == ["github-token"]


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
        "ghp_" + "x" * 36,
        "ghp_" + "0" * 36,
        "sk-ant-api03-" + "your-key-goes-here-please",
        "task-" + noise(40),
        'spinner = "sk-fading-circle-with-a-very-long-class-name"',
        url("${DB_PASSWORD}"),
        url("$DB_PASSWORD"),
        url("{password}"),
        url("{{ .Values.pw }}"),
        url("<password>"),
        url("%s"),
        url("%(pw)s"),
        url("****"),
        url("password"),
        url("changeme"),
        url("YOUR_ACCESS_TOKEN_HERE"),
        url("bar", user="foo"),
        'tokenizer = load("Qwen/Qwen2.5-0.5B-Instruct")',
        "token = client.getOAuth2TokenV2ById(user)",
        "https://localhost:8080/@scope/name",
        "https://acme.io:8443?mail=a@acme.io",
        "docker://alpine:3.20@sha256:" + noise(64, HEX),
        "ssh://git@github.com:22/acme/shop.git",
        'if text.startswith("-----BEGIN RSA PRIVATE KEY-----"):\n    return load(text)',
        "\n".join(pem("CERTIFICATE")),
        "\n".join(pem("PUBLIC KEY")),
        f'"integrity": "sha512-{noise(86)}=="',
        noise(64, HEX),
        'password = os.environ["DB_PASSWORD"]',
        "token = sha256Digest2x(request)",
        "login(password=new_password1)",
        'TOKEN_HEADER = "X-Amz-Security-Token"',
        'token_url = "https://acme.io/o/v2/t"',
        'secret_name = "prod/db/credentials"',
        'cache_key = "user:{id}:v2"',
    ],
)
def test_placeholders_and_ordinary_code_are_left_alone(text):
    assert added(text) == []
    assert mask(text) == text


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ('password = "{}"', "Summer2024!"),
        ('{{"apiKey": "{}"}}', noise(24)),
        ('{{\\"client_secret\\": \\"{}\\"}}', noise(24)),
        ("SECRET_KEY: str = '{}'", "k#2(x!v9_q@z&7m)w$4r+e8^t"),
        ("token := `{}`", noise(32, HEX)),
        ("export API_TOKEN={}", noise(20)),
        ("  password: {}", noise(16)),
        ("Authorization: Bearer {}", noise(40)),
        ("AccountKey={};Suffix=net", noise(86) + "=="),
        ("Authorization: token {}", noise(40, HEX)),
        ("Server=db;User Id=sa;Password={};", "Xk29fj!qp"),
        ("jdbc:mysql://db.acme.io/shop?user=app&password={}", "Xk29fjqp"),
        ('DB_PASSWORD = "{}"', "CorrectHorseBattery"),
        ('os.getenv("API_KEY", "{}")', noise(32)),
        ("- name: API_KEY\n  value: {}", noise(32)),
        ("<password>{}</password>", noise(16)),
        ("curl -u admin:{} https://acme.io", noise(16)),
        ("git clone https://{}@github.com/acme/shop", noise(40, HEX)),
        (url("{}", host="db.example.com", user="user"), "letmein1"),
        (url("{}", host="example.com"), "a%20secret"),
        ("sk_test_{}", noise(24)),
        ("ghp_{}", string.ascii_lowercase + string.digits),
        (url("{}", host="localhost"), "devpass99"),
        (url("{0}", host="db", user="postgres").replace("postgres:/", "pg:/"), "postgres"),
    ],
)
def test_doubtful_secrets_are_masked_but_not_reported(frame, secret):
    text = frame.format(secret)
    assert added(text) == []
    assert mask(text).count(secret) == text.count(secret) - 1


@pytest.mark.parametrize(
    "password", ["hunter2!", "p@ssW0rd#1", "a%40b%2Fc9", noise(9) + "/" + noise(9)]
)
def test_a_password_in_a_url(password):
    (finding,) = added(f'DSN = "{url(password)}"')
    assert finding.rule == "url-password"
    assert finding.quote == f'DSN = "{url("MASKED_SECRET")}"'


def test_a_weak_password_cannot_be_guessed_back():
    assert mask(url("hunter2")) == mask(url("correcthorse"))
    (finding,) = added(url("hunter2"))
    assert len(finding.fingerprint) == 2
    assert sha256(b"hunter2").hexdigest()[:6] not in repr(finding)


def test_the_secret_beside_a_keys_id_is_masked():
    secret = noise(19) + "/" + noise(20)
    assert not leaks(secret, mask(f"deploy,AKIA{noise(16, UPPER)},{secret}"))


def test_a_real_looking_password_is_reported_even_for_a_sample_host():
    assert added(url("s3cretPassw0rd", host="db.example.com", user="admin"))


def test_a_putty_key():
    text = "\n".join(["Private-Lines: 13", *body(), "Private-MAC: 0"])
    assert [finding.rule for finding in added(text)] == ["private-key"]
    assert not any(leaks(line, mask(text)) for line in body())


def test_a_token_that_is_also_a_password_is_one_finding():
    assert len(added(url(github()))) == 1


@pytest.mark.parametrize(
    "text",
    [
        'KEY = """' + "\n".join(pem()) + '"""',
        'KEY = """\n' + "\r\n".join(pem("OPENSSH PRIVATE KEY")) + '"""',
        "KEY = " + json.dumps({"private_key": "\n".join(pem("PRIVATE KEY"))}),
        "KEY = (\n" + "".join(f'    b"{line}\\n"\n' for line in pem("EC PRIVATE KEY")) + ")",
        "KEY = (" + " +\n    ".join(f'"{line}\\n"' for line in pem()) + ")",
        "".join(f"# {line}\n" for line in pem("PGP PRIVATE KEY BLOCK")),
        'KEY = """' + "\n".join([pem()[0], "Proc-Type: 4,ENCRYPTED", "", *pem()[1:]]) + '"""',
        "".join(f'key.append("{line}\\n")\n' for line in pem()),
    ],
    ids=["block", "crlf", "json", "bytes", "sum", "comment", "headers", "calls"],
)
def test_a_private_key_however_it_is_written(text):
    (finding,) = added(text)
    masked = mask(text)
    assert finding.rule == "private-key"
    assert "BEGIN" in finding.quote
    assert not any(leaks(line, (masked, finding)) for line in body())
    assert masked.count("\n") == text.count("\n")
    ast.parse(masked)


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("edited", [1, 7, 12, 13, 16])
def test_a_hunk_inside_a_key_is_masked(whole, edited):
    lines = [*pem(), "a = 1", "b = 2"]
    after = [*lines[:edited], noise(64, seed=9), *lines[edited + 1 :]]
    masked = mask_change(change_of("k.txt", "\n".join(lines), "\n".join(after), whole=whole))
    assert not any(leaks(line, masked) for line in body())


def test_code_cannot_hide_between_key_headers():
    text = f"# {pem()[0]}\n# {body()[0]}\nos.system(command)\n# {pem()[-1]}\n"
    assert "os.system(command)" in mask(text)


def test_removed_lines_context_and_headings_are_masked_but_not_reported():
    before = f"a = '{github(1)}'\n" + "\n" * 9 + f"b = '{github(2)}'\nc = '{github(3)}'\n"
    change = change_of("app.py", before, before.replace(github(3), ""))
    assert github(1) in change.files[0].hunks[0].heading
    assert find_secrets(change) == []
    assert not any(leaks(github(n)[4:], mask_change(change)) for n in (1, 2, 3))


def test_a_secret_that_only_moved_is_not_new():
    line = f"TOKEN = '{github()}'\n"
    files = file_change("a.py", line, ""), file_change("b.py", "", "class A:\n    " + line)
    assert find_secrets(Change(files=files)) == []


def test_a_credential_file_shows_no_value():
    text = (
        f"DB_PASS=hunter\n# was: swordfish\nGH={github()} # tiger\nhost:5432:db:app:lion\nTAIL==\n"
    )
    change = change_of(".env", "OLD=zebra\n", text, skipped="holds credentials")
    findings = find_secrets(change)
    shown = repr((findings, mask_change(change)))
    assert [finding.quote for finding in findings] == ["DB_PASS=MASKED_SECRET", "GH=MASKED_SECRET"]
    assert not any(word in shown for word in ("hunter", "swordf", "tiger", "lion", "zebra", "TAIL"))


@pytest.mark.parametrize(
    ("fake", "real"),
    [
        (github(1), github(2)),
        (url("fixture1"), url("Summer24")),
        ("\n".join(pem(seed=1)), "\n".join(pem(seed=2))),
    ],
    ids=["token", "password", "key"],
)
@pytest.mark.parametrize("skipped", [None, "holds credentials"])
def test_dismissing_one_secret_does_not_waive_another(fake, real, skipped):
    def review(secret, dismissals=()):
        change = change_of("conf", "", f"VALUE={secret}\n", skipped=skipped)
        found = find_secrets(change)
        (issue,) = merge(found, ["secrets"], change=mask_change(change), dismissals=dismissals)
        return issue

    waiver = dismissal_for(review(fake), "a fixture")
    assert not review(fake, [waiver]).blocking
    assert review(real, [waiver]).blocking


PIECES = [github(), url("hunter22"), *pem()[:3], *pem()[-2:], "password=", "Bearer ", noise(20)]


@given(st.lists(st.sampled_from([*PIECES, "\n", "\r\n", " ", '"', "\\n", "é"]), max_size=12))
def test_masking_is_idempotent_and_keeps_lines(pieces):
    text = "".join(pieces)
    masked = mask(text)
    assert mask(masked) == masked
    assert masked.count("\n") == text.count("\n")
