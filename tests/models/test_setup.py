"""`moot init` and `moot doctor`."""

import json
from pathlib import Path

import pytest

from moot.config import load_config, user_config_path
from moot.models.providers import PROVIDERS
from support.server import Response, chat_completion

CLEAN = {"findings": []}


@pytest.fixture(autouse=True)
def local_models(serve, monkeypatch):
    """Every probe goes to this server, which lists the models put under its kind."""
    listed = {}

    def script(received):
        models = listed.get(received.path.split("/")[1])
        return {"data": models} if models else Response(b"<html>Some other program</html>")

    server = serve(script)
    for kind, provider in PROVIDERS.items():
        if not provider.hosted:
            monkeypatch.setenv(provider.url_variable, f"{server.url}/{kind}")
    return listed


@pytest.fixture
def a_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "fake-key-for-tests")


def council():
    return load_config(Path.cwd()).config.councils.get("default")


def test_init_proposes_different_families_and_says_where_code_goes(
    cli, a_key, programs, local_models
):
    for name in ("claude", "codex"):
        programs(name, f"open({str(Path('ran').absolute())!r}, 'w')")
    local_models["ollama"] = [{"id": "nomic-embed-text"}, {"id": "gpt-oss:20b"}]
    local_models["vllm"] = [{"id": 'qwen3 "é"', "max_model_len": 8192}, {"id": "\x1b[2J"}]

    result = cli("init", "--yes")

    anthropic = f"anthropic:{PROVIDERS['anthropic'].suggested[0]}"
    assert council() == [anthropic, "codex", 'vllm:qwen3 "é"']
    assert load_config(Path.cwd()).config.seats['vllm:qwen3 "é"'].window == 8192
    for place in ("api.anthropic.com, with ANTHROPIC_API_KEY", "through Codex", "this machine"):
        assert place in result.out.partition("Also found")[0]
    assert "fake-key" not in result.out + user_config_path().read_text()
    assert "embed" not in result.out
    assert not Path("ran").exists()


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"n\n", 0), (b"\n", 0), (b"", 2)])
def test_init_writes_only_once_the_user_agrees(cli, a_key, answer, code):
    assert cli("init", stdin=answer).code == code
    assert user_config_path().exists() is (answer == b"y\n")


def test_init_with_nothing_to_seat(cli):
    result = cli("init", "--yes")
    assert (result.code, council()) == (2, None)
    assert "export a key" in result.err


def test_init_never_loses_a_file(cli, a_key):
    path = user_config_path()
    path.parent.mkdir(parents=True)
    path.write_text('fail_on = "low"\n')
    refused = cli("init", "--yes")
    assert (refused.code, council()) == (2, None)
    assert "[councils]" in refused.out

    cli("init", "--yes", "--force")
    cli("init", "--yes", "--force", "-m", "vllm:m")
    assert council() == ["vllm:m"]
    assert path.with_name("moot.toml.1.bak").read_text() == 'fail_on = "low"\n'


def test_init_trusts_the_repositorys_file_and_writes_through_no_link(cli, a_key, repo, tmp_path):
    (repo.root / "moot.toml").symlink_to(tmp_path / "elsewhere")
    assert cli("init", "--yes", "--repo", "--force").code == 0
    assert council()
    assert not user_config_path().exists()
    assert not (tmp_path / "elsewhere").exists()


def test_doctor_checks_every_seat_and_sends_no_code(cli, repo, serve, programs):
    replies = {"good": chat_completion(CLEAN), "chatty": chat_completion("Hello!")}
    server = serve(lambda received: replies.get(received.json["model"], Response({}, 401)))
    programs("lint", f"open(sys.argv[1]); print({json.dumps(CLEAN)!r})")
    programs("broken", "sys.exit('no such option')")
    models = "".join(
        f'{name} = {{model = "vllm:{name}", base_url = "{server.url}"}}\n'
        for name in ("good", "chatty", "locked")
    )
    settings = f"""
councils.default = ["good", "openai:gpt-5", "codex"]
[seats]
{models}
lint = {{command = ["lint", "{{files}}"], paths = ["*.py"]}}
idle = {{command = ["broken"], paths = ["*.go"]}}
broken = {{command = ["broken"]}}
"""
    repo.commit({"a.py": "PRIVATE_CODE = 1\n", "moot.toml": settings})

    untrusted = cli("doctor")
    assert "moot trust" in untrusted.out
    assert not server.received

    result = cli("doctor", "--config", "moot.toml")
    said = " ".join(result.out.split())
    assert result.code == 1
    for pattern in (
        "ok good answered in",
        "FAILED chatty the reply is not a JSON object",
        "FAILED locked HTTP 401: the key was refused; name the key's variable",
        "ok lint the program lint ran on a.py",
        "ok idle found the program broken; not run",
        "FAILED broken it exited with 1: no such option",
        "OPENAI_API_KEY is not set; export it",
        "npm install -g @openai/codex",
    ):
        assert pattern in said
    assert len(server.received) == 3
    assert not any(b"PRIVATE_CODE" in received.body for received in server.received)
    assert cli("doctor", "--config", "moot.toml", "-m", "good").code == 0


def test_doctor_sees_that_ollama_has_no_room_for_a_change(cli, serve, monkeypatch):
    running = {"models": [{"name": "m:8b", "context_length": 4096}]}
    server = serve(lambda received: chat_completion(CLEAN) if received.body else running)
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    result = cli("doctor", "-m", "ollama:m:8b")
    assert result.code == 1
    assert "only 4,096 tokens" in result.out
