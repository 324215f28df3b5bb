"""action.yml and the CI examples: linted, and their scripts run against the stand-in forges."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.forges import BUGGY, OFF_BY_ONE, GitHub, GitLab, Job

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXAMPLES = ROOT / "examples/ci"


def test_actionlint_accepts_the_example_and_the_actions_steps(repo):
    for example in EXAMPLES.glob("github*.yml"):
        workflow = example.read_text().replace("OWNER/moot@COMMIT", "./")
        repo.write({f".github/workflows/{example.name}": workflow})
    # actionlint reads an action's inputs but not its steps, so they go in a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    repo.write({".github/workflows/steps.yml": yaml.dump(steps)})
    shutil.copy(ROOT / "action.yml", repo.root)
    assert shutil.which("shellcheck")
    subprocess.run(["actionlint"], check=True)


@pytest.mark.parametrize(
    ("schema", "file"),
    [("github-actions", ROOT / "action.yml"), ("gitlab-ci", EXAMPLES / "gitlab.yml")],
)
def test_the_file_fits_its_schema(schema, file):
    subprocess.run(["check-jsonschema", "--builtin-schema", f"vendor.{schema}", file], check=True)


def bash(script, environ):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(
        command, env=os.environ | environ, capture_output=True, text=True, check=False
    )


@pytest.fixture
def job(tmp_path, serve, cli, monkeypatch):
    (tmp_path / "moot").symlink_to(sys.prefix)
    return Job(GitHub, tmp_path, serve, cli, monkeypatch)


def review_step(job, **given):
    *_, settings, step = ACTION["runs"]["steps"]
    runner = {
        "RUNNER_TEMP": str(job.folder),
        "GITHUB_OUTPUT": str(job.folder / "output"),
        "GITHUB_STEP_SUMMARY": str(job.folder / "summary"),
        "BASE": job.forge.commit_of("main"),
        "SEATS": "openai:one\nopenai:two",
        "WAIVER_LABEL": ACTION["inputs"]["waiver-label"]["default"],
        "POST": "true",
    }
    environ = dict.fromkeys(step["env"], "") | job.environ() | runner | given
    prepared = bash(settings["run"], environ)
    assert prepared.returncode == 0, prepared.stderr
    return bash(step["run"], environ)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """What was asked of sudo and apt-get, which are stand-ins."""
    log, folder = tmp_path / "installed", tmp_path / "bin"
    log.touch()
    folder.mkdir()
    for name in ("sudo", "apt-get"):
        (folder / name).write_text(f'#!/bin/sh\necho "$*" >> {log}\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return log.read_text


def on_main(job, files):
    job.on_main(files)
    job.upstream.git("rebase", "-q", "main", "feature")


def reports(job):
    return Path((job.folder / "output").read_text().splitlines()[-1].removeprefix("reports="))


def test_the_action_posts_annotates_and_keeps_quoted_commands_from_the_runner(job):
    done = review_step(job)
    assert done.returncode == 1, done.stdout
    first, _, rest = done.stdout.partition("\n")
    review, _, obeyed = rest.partition(f"::{first.removeprefix('::stop-commands::')}::\n")
    assert OFF_BY_ONE["detail"] in review
    assert [line[:12] for line in obeyed.splitlines()] == ["::error titl", "::error file"]
    assert "## moot: block" in (job.folder / "summary").read_text()
    assert len(job.forge.inline) == 1
    assert (reports(job) / "review.html").exists()


def test_the_label_accepts_a_waiver_but_a_later_push_does_not_ride_on_it(job):
    review_step(job, HOME=os.environ["HOME"])
    [issue] = json.loads((reports(job) / "review.json").read_text())["issues"]
    job.clone.git("switch", "-q", "--detach", job.forge.commit_of("feature"))
    assert job.cli("dismiss", issue["id"], "--why", "Intended.").code == 0
    [name] = job.clone.git("status", "--porcelain", "-uall").split()[1:]
    job.upstream.commit({name: (job.clone.root / name).read_text()})
    label = {"LABEL": "moot:accept-waivers"}
    assert review_step(job, ACTION="labeled", LABEL="bug").returncode == 1
    assert review_step(job, ACTION="labeled", **label).returncode == 0
    job.upstream.commit({"a.py": f"{BUGGY}\nMORE = 1\n"})
    assert review_step(job, ACTION="synchronize", **label).returncode == 1


def test_a_reply_reruns_the_review_which_then_passes(job):
    assert review_step(job).returncode == 1
    job.forge.reply(job.forge.inline[0], reply := "/moot dismiss Callers catch it.")
    example = yaml.safe_load((EXAMPLES / "github-replies.yml").read_text())
    given = {"WORKFLOW": example["jobs"]["rerun"]["steps"][0]["with"]["rerun"]}
    [step] = [it for it in ACTION["runs"]["steps"] if it.get("if") == "inputs.rerun"]
    environ = job.forge.on_comment(job.folder, reply) | {"RUNNER_TEMP": str(job.folder)}
    done = bash(step["run"], environ | given)
    assert (done.returncode, done.stderr, job.forge.runs[0]["run_attempt"]) == (0, "", 2)
    assert review_step(job).returncode == 0


def test_the_trusted_settings_come_from_the_targets_tip(job):
    old = job.forge.commit_of("main")
    job.on_main({"ci.toml": 'fail_on = "critical"\n'})
    job.clone.write({"ci.toml": 'fail_on = "low"\n'})
    assert review_step(job, CONFIG="ci.toml", BASE=old).returncode == 0


@pytest.mark.parametrize(
    ("settings", "runner", "expected"),
    [
        ("[run]", "github-hosted", True),
        ("[run]", "self-hosted", False),
        ("", "github-hosted", False),
        ('[run]\nwrapper = ["false"]', "github-hosted", False),
    ],
)
def test_the_action_sets_up_a_sandbox_only_where_needed(job, installed, settings, runner, expected):
    on_main(job, {"ci.toml": settings})
    review_step(job, CONFIG="ci.toml", RUNNER_OS="Linux", RUNNER_ENVIRONMENT=runner)
    assert ("bubblewrap" in installed(), "userns=0" in installed()) == (expected, expected)


@pytest.mark.parametrize("config", ["", "moot.toml"])
@pytest.mark.parametrize(
    ("run", "passes"),
    [
        ({"SECRETS": "None", "SOURCE": "visitor/shop"}, True),
        ({"SECRETS": "Dependabot", "GITHUB_ACTOR": "dependabot[bot]", "SEATS": ""}, True),
        ({"SECRETS": "Actions"}, False),
        ({"SECRETS": "Actions", "SEATS": ""}, False),
    ],
)
def test_only_a_run_that_github_gives_no_keys_passes_without_models(job, run, passes, config):
    on_main(job, {"moot.toml": '[councils]\ndefault = ["anthropic:one", "anthropic:two"]\n'})
    pull = job.forge.pull()
    pull["head"]["repo"] = {"full_name": run.get("SOURCE", "acme/shop")}
    job.forge.pull = lambda: pull
    done = review_step(job, **{"SEATS": "anthropic:one", "CONFIG": config, **run})
    assert done.returncode in ((0,) if passes else (2, 3)), done.stdout


@pytest.fixture
def gitlab(tmp_path, serve, cli, monkeypatch):
    return Job(GitLab, tmp_path, serve, cli, monkeypatch)


def gitlab_job(job, name="moot", **given):
    """The finished script, and its Code Quality report if there is one."""
    definition = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())[name]
    variables = {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "42", "MOOT_SEATS": "openai:one openai:two"}
    done = bash(definition["script"][-1], job.environ() | variables | given)
    report = Path(definition["artifacts"]["reports"]["codequality"])
    return done, json.loads(report.read_text()) if report.exists() else None


@pytest.mark.parametrize("fork", [False, True])
def test_the_gitlab_job_reports_and_gives_a_fork_no_seats(gitlab, fork):
    on_main(gitlab, {"moot.toml": '[councils]\ndefault = ["openai:one", "openai:two"]\n'})
    given = {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "99", "GITLAB_TOKEN": ""} if fork else {}
    done, entries = gitlab_job(gitlab, **given)
    expected = 0 if fork else 1
    assert (done.returncode, len(entries), len(gitlab.forge.inline)) == (expected,) * 3
    assert bool(gitlab.models.received) != fork


@pytest.mark.parametrize(
    ("seats", "cure"), [("", "Protect"), (" ", "Protect"), ("anthropic:one", "ANTHROPIC_API_KEY")]
)
def test_the_gitlab_job_fails_when_protected_variables_are_withheld(gitlab, seats, cure):
    done, _ = gitlab_job(gitlab, MOOT_SEATS=seats, GITLAB_TOKEN="")
    assert done.returncode in (2, 3)
    assert cure in done.stdout + done.stderr


@pytest.mark.parametrize("run", ["", "[run]"])
def test_the_gitlab_job_trusts_the_targets_settings(gitlab, installed, run):
    gitlab.on_main({"ci.toml": f'fail_on = "critical"\n{run}'})
    gitlab.clone.write({"ci.toml": 'fail_on = "low"\n'})
    done, entries = gitlab_job(gitlab, MOOT_CONFIG="ci.toml")
    assert (done.returncode in (0, 3), bool(entries)) == (True, True), done.stderr
    assert ("bubblewrap" in installed()) == bool(run)


def test_the_default_branch_gets_an_empty_report_to_compare_with(gitlab):
    assert gitlab_job(gitlab, "moot-baseline")[1] == []
