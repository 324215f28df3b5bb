import json
import random
import sqlite3
import string

import pytest

from moot import merge
from moot.change.credentials import holds_credentials
from moot.change.git import Repository
from moot.change.load import load_change
from moot.reviewers import secrets
from moot.secrets import mask_change
from support.changes import change_of


def noise(length, seed=0):
    letters = string.ascii_letters + string.digits
    return "".join(random.Random(f"{length} {seed}").choices(letters, k=length))


TOKEN = "ghp" + "_" + noise(36)
LINE = f'token = "{TOKEN}"\n'
GOOGLE = "AI" + "zaSy" + noise(33)


def severities(path, text):
    return [it.severity for it in secrets.review(change_of(path, "", text + "\n")).findings]


def issues_of(change):
    found = secrets.review(change).findings
    assert TOKEN[4:] not in repr(found)
    return merge(found, ["secrets"], change=mask_change(change))


def issues():
    return issues_of(load_change(Repository.find("."), base="main"))


@pytest.fixture
def topic(repo):
    repo.commit({"a.txt": "a\n", ".gitattributes": "*.cfg -diff\n"})
    repo.git("checkout", "-qb", "topic")
    return repo


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".env", "DB_PASSWORD=§", ["high"]),
        ("app/.env.production", "export JWT_SECRET='§' # new", ["high"]),
        ("secrets.prod.yaml", "db:\n  password: §", ["high"]),
        (".netrc", "machine h.internal login me password §", ["high"]),
        ("secrets.yaml", "password:\xa0§", ["high"]),
        (".pgpass", "db:5432:shop:app:§", ["high"]),
        (".npmrc", "//h.internal/:_authToken=§", ["high"]),
        (".env", "POSTGRES_PASSWORD=postgres1\nPORT=80", ["high"]),
        (".env", "DB_PASSWORD=wordpress", ["medium"]),
        (".env.test", "DB_PASSWORD=hunter22", ["medium"]),
        (".env", "NEXT_PUBLIC_MAP_TOKEN=§", ["medium"]),
        (".env", "DB_PASSWORD=\nSECRET=changeme\nTOKEN=${T}\nTOKEN_TTL=3600\nKEY_ID=§", []),
        (".env", 'DB_PASSWORD="encrypted:§"', []),
        ("secrets.yaml", "password: ENC[AES256_GCM,data:§,type:str]", []),
        (".env.example", "DB_PASSWORD=§", []),
    ],
)
def test_a_password_in_a_credential_file(path, text, expected):
    assert severities(path, text.replace("§", noise(14))) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.ts", f'apiKey: "{GOOGLE}",\nauthDomain: "pond.web.app",', "medium"),
        ("google-services.json", f'"current_key": "{GOOGLE}"', "medium"),
        ("a.html", f'<script src="https://maps.googleapis.com/js?key={GOOGLE}">', "medium"),
        ("a.txt", f"https://h.internal/?X-Amz-Credential=AKIA{noise(16).upper()}%2F", "medium"),
        ("a.py", f'key = "{GOOGLE}"', "critical"),
        ("a.ts", f'import "firebase";\nconst GEMINI_KEY = "{GOOGLE}";', "critical"),
        (".env", f"NEXT_PUBLIC_TOKEN={TOKEN}", "critical"),
    ],
)
def test_public_identifiers_only_warn(path, text, expected):
    assert severities(path, text) == [expected]


@pytest.mark.parametrize(
    ("path", "text", "withheld"),
    [
        (".env", "DEBUG=true\nSECRET_KEY=k$(2x)`a", True),
        (".env", "A=1\nrm -rf $B/", False),
        ("ci.env", "A=$(curl h.internal)", False),
        ("secrets.prod.yaml", "db:\n  password: hunter\nold:\n  - tiger", True),
        ("secrets.yaml", "apiVersion: v1\nkind: Secret\ndata:\n  a: Yg==", True),
        ("secrets.yaml", "deploy: |\n  ssh-rsa AAAA me", True),
        ("secrets.yaml", "apiVersion: v1\nkind: Role", False),
        ("secrets.yml", "- file: path=/etc/k mode=0777", False),
        ("ci/secrets.yml", "scan:\n  script:\n    - ./scan", False),
        ("secrets.toml", "verify_tls = false", False),
        ("secrets", "rm -rf $X/", False),
        ("secret", "hunter", True),
        ("run.key", "#!/bin/sh", False),
        (".docker/config.json", "{}", True),
        ("bin/secrets", None, False),
        ("secrets.yml", None, True),
        (".npmrc", None, False),
    ],
)
def test_only_a_file_that_cannot_act_is_withheld(path, text, withheld):
    assert holds_credentials(path, text) is withheld


def database(folder):
    with sqlite3.connect(folder / "made.db") as connection:
        connection.execute("create table t (name, value)")
        connection.execute("insert into t values ('ann', ?)", [TOKEN])
    connection.close()
    return (folder / "made.db").read_bytes()


NOTEBOOK = {
    "cells": [
        {
            "cell_type": "code",
            "source": ["show()"],
            "outputs": [{"output_type": "stream", "text": [f"\x1b[32m{TOKEN}\x1b[0m\n"]}],
        }
    ],
    "nbformat": 4,
}
FILES = {
    "a.py": LINE,
    "marked.cfg": LINE,
    "marked.ps1": LINE.encode("utf-16"),
    "little.env": LINE.encode("utf-16-le"),
    "big.txt": LINE.encode("utf-16-be"),
    "appended.env": b"A=1\n" + LINE.encode("utf-16-le"),
    "a.bin": bytes(range(256)) + LINE.encode() + bytes(99),
    "a.ipynb": json.dumps(NOTEBOOK, indent=1),
    f"{TOKEN}.json": "{}\n",
}


def test_a_token_in_any_kind_of_file_is_reported_even_once_removed(topic, tmp_path_factory):
    files = FILES | {"a.db": database(tmp_path_factory.mktemp("db"))}

    def renewed(text, seed):
        for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
            text = text.replace(TOKEN[4:].encode(encoding), noise(36, seed).encode(encoding))
        return text

    files = {
        renewed(path.encode(), n).decode(): renewed(it.encode() if isinstance(it, str) else it, n)
        for n, (path, it) in enumerate(files.items(), 1)
    }
    topic.commit(files)
    shown = issues()
    topic.git("rm", "-q", *files)
    topic.commit({"b.txt": "b\n"})
    buried = issues()
    assert [it.blocking for it in shown] == [it.blocking for it in buried] == [True] * len(files)
    assert {it.path: it.id for it in buried} == {it.path: it.id for it in shown}
    assert not any(noise(36, n) in repr((shown, buried)) for n in range(1, len(files) + 1))


def test_a_secret_that_stays_is_reported_once(topic):
    topic.commit({"a.py": LINE})
    topic.commit({"a.py": "import os\n" + LINE})
    assert [issue.line for issue in issues()] == [2]


def test_two_buried_secrets_stay_two(topic):
    topic.commit({"a.py": LINE + LINE.replace(TOKEN[4:], noise(36, 1))})
    topic.commit({"a.py": "token = None\n"})
    assert len(issues()) == 2


def test_a_secret_removed_in_uncommitted_work(topic):
    topic.commit({"a.py": LINE})
    topic.write({"a.py": "token = None\n"})
    (issue,) = issues()
    assert topic.git("rev-parse", "HEAD")[:7] in issue.title


def test_a_secret_that_a_merge_itself_adds(topic):
    topic.commit({"b.txt": "b\n"})
    topic.git("checkout", "-qb", "side", "main")
    topic.commit({"c.txt": "c\n"})
    topic.git("checkout", "-q", "topic")
    topic.git("merge", "-q", "--no-commit", "side")
    topic.commit({"c.txt": LINE})
    topic.commit({"c.txt": "c\n"})
    assert [issue.path for issue in issues()] == ["c.txt"]


def test_what_main_has_or_had_is_not_the_branchs_fault(topic):
    topic.commit({"b.txt": "b\n"})
    topic.git("checkout", "-q", "main")
    topic.commit({"c.py": LINE, "d.py": LINE.replace(TOKEN[4:], noise(36, 1))})
    topic.git("checkout", "-q", "topic")
    topic.git("merge", "-q", "--no-edit", "main")
    topic.commit({"copy.py": "import os\n" * 9 + LINE})
    topic.commit({"copy.py": "", "d.py": ""})
    assert issues() == []


@pytest.mark.parametrize(
    ("path", "text", "released"),
    [
        ("a.py", f"class A:\n    {LINE}", "67a3c6e1"),
        ("a.yml", f"auth:\n  header: Bearer {TOKEN}\n", "f42c8575"),
        (".env", f"DB_PASSWORD=hunter22\nGH={TOKEN}\n", "3f5347b4"),
        (".npmrc", f"fund=false\n//h.internal/:_authToken={TOKEN}\n", "536bc381"),
        ("secrets.prod.yaml", f"gh: {TOKEN}\n", "8c4bd5b9"),
    ],
    ids=["code", "settings", "withheld", "read", "staged"],
)
def test_ids_are_those_that_stored_dismissals_name(path, text, released):
    assert released in [issue.id for issue in issues_of(change_of(path, "", text))]
