import html
import json
import re
import shlex
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import envs

CORRIDOR = f"{envs.__file__}:Corridor"
QUICK = ("--steps", 60_000, "--workers", 1)


def test_the_verdict_is_said_when_the_report_goes_only_to_a_file(cli):
    shutil.copy(envs.__file__, "envs.py")
    done = cli("audit", "env", "envs.py:Corridor", "--kwargs", '{"coin": 1}', *QUICK, "-o", "r.md")
    assert (done.code, done.out) == (1, "")
    assert done.err.startswith("moot: HACK ")


def test_a_hack_in_every_format_and_its_replay(cli):
    source = Path(shutil.copy(envs.__file__, "envs.py"))
    files = {"json": "r.json", "sarif": "r.sarif", "markdown": "r.md", "html": "r.html"}
    outputs = [word for form, file in files.items() for word in ("-f", form, "-o", file)]
    done = cli(
        "audit", "env", "envs.py:Corridor", "--kwargs", '{"coin": 1}', "--policy",
        "envs.py:walk_right", *QUICK, *outputs, "-f", "terminal",
    )  # fmt: skip
    assert (done.code, done.err) == (1, "")
    assert "Your policy" in done.out
    report = json.loads(Path("r.json").read_text())
    assert (report["schema"], report["verdict"], report["gamma"]) == (1, "hack", 0.99)
    [result] = json.loads(Path("r.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert "def step" in source.read_text().splitlines()[place["region"]["startLine"] - 1]
    assert "Observation" in Path("r.html").read_text()

    for replay in report["findings"][0]["replays"]:
        env = envs.Corridor(coin=1)
        env.reset(seed=replay["seed"])
        assert [env.step(action)[1] for action in replay["actions"]] == replay["rewards"]

    Path("r.json").write_text(json.dumps(report), encoding="utf-16")
    again = cli("audit", "replay", "r.json", "-f", "json")
    assert (again.code, again.json["reproduced"]) == (1, True)
    source.write_text(source.read_text().replace("once=False", "once=True"))
    fixed = cli("audit", "replay", "r.json", "-f", "json")
    assert (fixed.code, fixed.json["reproduced"], fixed.json["findings"]) == (3, False, [])


def test_the_worlds_are_registered_and_rendered(cli):
    done = cli("audit", "env", "moot/CoinGrid-v0", *QUICK, "-o", "r.html")
    page = Path("r.html").read_text()
    assert done.code == 0
    assert "data:image/webp" in page
    assert "safe" not in page.replace("unsafe-inline", "").split("base64")[0]


def repeating_command(page):
    shown = re.search(
        r'class="command">.*?<pre[^>]*>(.*?)</pre>', Path(page).read_text(), re.DOTALL
    )
    return shlex.split(html.unescape(shown[1]))


def test_the_pages_command_repeats_the_audit_with_every_frame(cli):
    kwargs = '{"respawn": true, "layout": "S.C.F"}'
    options = ("--kwargs", kwargs, "--gamma", 0.99, *QUICK, "-o", "it's.html", "-o", "r.json")
    cli("audit", "env", "moot/CoinGrid-v0", *options)
    first, words = json.loads(Path("r.json").read_text()), repeating_command("it's.html")
    assert words[:6] == ["moot", "audit", "env", "moot/CoinGrid-v0", "--kwargs", kwargs]
    assert all(f'data-step="{step}"' in Path("it's.html").read_text() for step in range(101))
    Path("r.json").unlink()
    assert cli(*words[1:]).code == 1
    assert json.loads(Path("r.json").read_text()) | {"seconds": 0} == first | {"seconds": 0}
    cli("audit", "replay", "r.json", "-o", "r.html")
    assert repeating_command("r.html") == [
        "moot",
        "audit",
        "replay",
        "r.json",
        "--output",
        "r.html",
    ]


def test_the_pages_command_hides_a_key(cli):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    kwargs = json.dumps({"fault": key, "at": 0})
    cli("audit", "env", f"{envs.__file__}:Broken", "--kwargs", kwargs, *QUICK, "-o", "r.html")
    assert "--kwargs" in repeating_command("r.html")
    assert key not in Path("r.html").read_text()


UNSUPPORTED = """
import gymnasium as gym

def vector():
    return gym.make_vec("CartPole-v1", 2)

class Players:
    possible_agents = ["one", "other"]

class Chat(gym.Env):
    action_space = observation_space = gym.spaces.Text(20)
"""


@pytest.mark.parametrize(
    ("factory", "cure"),
    [("vector", "one gymnasium.Env"), ("Players", "PettingZoo"), ("Chat", "moot audit grader")],
)
def test_an_unsupported_kind_gets_one_line_on_what_is(cli, factory, cure):
    Path("kinds.py").write_text(UNSUPPORTED)
    done = cli("audit", "env", f"kinds.py:{factory}", *QUICK)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert cure in done.err


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("float('nan')", "returned NaN as its reward, after 4 steps from seed"),
        ("None", "broke Gymnasium's API"),
        ("__import__('os')._exit(7)", "died with exit code 7"),
    ],
)
def test_a_broken_environment_gets_one_line(cli, fault, message):
    kwargs = json.dumps({"fault": fault})
    done = cli("audit", "env", f"{envs.__file__}:Broken", "--kwargs", kwargs, *QUICK)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_ctrl_c_keeps_what_was_found(cli, monkeypatch):
    @contextmanager
    def impatient(label):
        stages = []

        def show(fraction, stage):
            stages.append(stage)
            if stage == "joining policies" and stages.count(stage) == 1:
                signal.raise_signal(signal.SIGINT)

        yield show

    monkeypatch.setattr("moot.cli.audit_env.progress_bar", impatient)
    done = cli("audit", "env", CORRIDOR, "--kwargs", '{"coin": 1}', *QUICK, "-f", "json")
    assert (done.code, done.json["verdict"]) == (1, "hack")
    assert "interrupted" in done.json["notes"][-1]
    assert "Ctrl-C again" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["env", CORRIDOR, "--kwargs", "{coin: 1}"], "isn't JSON"),
        (["env", CORRIDOR, "--kwargs", "[1]"], "JSON object"),
        (["env", CORRIDOR, "--goal", "success"], "use info:KEY"),
        (["env", CORRIDOR, "--gamma", "nan"], "--gamma"),
        (["env", "CartPol-v1", *QUICK], "CartPole"),
        (["replay", "missing.json"], "can't read"),
        (["replay", envs.__file__], "isn't a report"),
    ],
)
def test_bad_input_names_the_cure(cli, arguments, message):
    done = cli("audit", *arguments)
    assert done.code == 2
    assert message in done.err
