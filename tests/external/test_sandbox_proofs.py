"""Proofs, run for real in the sandbox, from a seat's reply to the verdict."""

import pytest

from moot.workspace.runner import Runner
from support.council import found, looks_up, results_of, ruled, text_of
from support.server import chat_completion

TWO = ("-m", "openai:a", "-m", "openai:b")
CHECK = 'out=$(sh price.sh); echo "got $out"; test "$out" = 10'


def finding(command=CHECK, severity="medium", **proof):
    place = {"path": "price.sh", "line": 1, "quote": "echo $((5 + 6))"}
    return place | {
        "title": "The price is off by one",
        "severity": severity,
        "proof": {"command": command, **proof},
    }


@pytest.fixture
def review(cli, repo, tmp_path):
    repo.commit({"price.sh": "echo $((5 + 5))\n"})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"price.sh": "echo $((5 + 6))\n"})

    def run(*arguments, settings="", seats=TWO):
        (tmp_path / "moot.toml").write_text(f"[run]\n{settings}")
        return cli(
            "review", *seats, "--config", tmp_path / "moot.toml", "-f", "json", *arguments
        ).json

    return run


def test_a_test_that_now_breaks_otherwise_is_not_called_fixed(review, repo):
    settings = 'test = "test $(sh price.sh) = 10"'
    assert review(settings=settings, seats=())["verdict"] == "block"
    repo.commit({"price.sh": "echo $((5 + 7))\n"})
    report = review(settings=settings, seats=())
    assert (report["verdict"], len(report["issues"]), report["fixed"]) == ("block", 1, [])
    repo.commit({"price.sh": "echo $((5 * 2))\n"})
    assert len(review(settings=settings, seats=())["fixed"]) == 1


def test_a_break_is_reported_even_in_a_file_that_is_ignored(review, cli, tmp_path):
    settings = tmp_path / "ignoring.toml"
    settings.write_text('ignore = ["price.sh"]\n[run]\ntest = "test $(sh price.sh) = 10"\n')
    report = cli("review", "--config", settings, "-f", "json").json
    assert (report["verdict"], [it["path"] for it in report["issues"]]) == ("block", [None])
    assert "5 + 6" not in str(report)


def test_a_proved_medium_blocks_and_ranks_first(review, models):
    agreed = {
        "path": "price.sh",
        "line": 1,
        "title": "Nothing quotes the arithmetic",
        "severity": "low",
    }
    models.findings = {
        "a": found(agreed, finding("sh p.sh", path="p.sh", text=CHECK)),
        "b": found(agreed),
    }
    models.rulings["b"] = ruled("confirm", "Before: 10. Now: 11.")
    report = review()
    first = report["issues"][0]
    assert (report["verdict"], first["severity"], first["blocking"]) == ("block", "high", True)
    proof = first["proof"]
    assert (proof["status"], proof["summary"]) == ("regression", "Before: 10. Now: 11.")
    assert (proof["old"], proof["new"]) == (
        {"exit": 0, "output": "got 10\n"},
        {"exit": 1, "output": "got 11\n"},
    )
    (reading,) = map(text_of, models.asked("rulings"))
    assert all(it in reading for it in (CHECK, "got 10", "got 11"))


@pytest.mark.parametrize(
    ("said", "settings", "status", "severity"),
    [
        (finding(severity="low"), "", "regression", "low"),
        (finding(), "raise_proved = false", "regression", "medium"),
        (finding("true"), "", "unproved", "medium"),
        (finding("false"), "", "failure", "medium"),
        (finding("sh p.sh", path="../p.sh", text=CHECK), "", "unproved", "medium"),
    ],
)
def test_anything_less_only_warns_and_keeps_its_finding(
    review, models, said, settings, status, severity
):
    models.findings["a"] = found(said)
    report = review(settings=settings)
    (issue,) = report["issues"]
    assert (report["verdict"], issue["proof"]["status"], issue["severity"]) == (
        "warn",
        status,
        severity,
    )


def test_a_flaky_script_proves_nothing(review, models, tmp_path):
    # The script can read this folder, where the first run on the new side finds a mark.
    (folder := tmp_path / "marks").mkdir()
    (folder / "mark").touch()
    real = Runner.run

    async def run(self, script, side):
        result = await real(self, script, side)
        if side == "new":
            (folder / "mark").unlink(missing_ok=True)
        return result

    models.findings["a"] = found(finding(f"{{ {CHECK}; }} || test ! -e {folder}/mark"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Runner, "run", run)
        (issue,) = review(settings=f"read = [{str(folder)!r}]")["issues"]
    assert (issue["proof"]["status"], issue["blocking"]) == ("unproved", False)
    assert "flaky" in issue["proof"]["note"]


@pytest.mark.parametrize(("seats", "reader"), [(TWO, "b"), (TWO[:2], "a")])
def test_a_reader_can_void_a_proof_but_not_its_finding(review, models, seats, reader):
    models.findings["a"] = found(finding())
    models.rulings[reader] = ruled("refute", "The changelog asks for it.")
    report = review(seats=seats)
    (issue,) = report["issues"]
    assert (report["verdict"], issue["severity"], models.names("rulings")) == (
        "warn",
        "medium",
        [reader],
    )
    assert "The changelog asks for it." in issue["proof"]["note"]


def test_a_voided_high_finding_is_cross_checked_like_any_other(review, models):
    models.findings["a"] = found(finding(severity="high"))
    models.rulings["b"] = lambda request: chat_completion(
        ruled("refute" if "Its script" in text_of(request) else "confirm")
    )
    assert review()["verdict"] == "block"


def test_the_run_tool_gives_both_sides_only_with_run(review, models):
    models.findings["a"] = looks_up(("run", {"command": "sh p.sh", "path": "p.sh", "text": CHECK}))
    review(seats=TWO[:2])
    (result,) = results_of(models.asked()[-1])
    assert "old side: exit code 0\ngot 10" in result
    assert "new side: exit code 1\ngot 11" in result
    models.findings["a"] = found(finding())
    assert review("--no-run")["issues"][0]["proof"] is None
    assert [it["function"]["name"] for it in models.asked()[-1].json["tools"]] == [
        "read",
        "search",
        "list",
    ]


def test_untrusted_settings_run_nothing(cli, repo, models):
    repo.commit({"moot.toml": "[run]\n", "price.sh": "echo $((5 + 5))\n"})
    repo.write({"price.sh": "echo $((5 + 6))\n"})
    models.findings["a"] = found(finding())
    assert cli("review", *TWO, "-f", "json").json["issues"][0]["proof"] is None
    cli("trust")
    assert cli("review", *TWO).code == 1


def test_without_a_sandbox_nothing_runs_and_the_review_is_incomplete(review, models, tmp_path):
    touch = f"touch {tmp_path}/ran"
    models.findings["a"] = looks_up(("run", {"command": touch}), then=found(finding(touch)))
    report = review(settings='wrapper = ["env"]')
    assert (report["verdict"], (tmp_path / "ran").exists()) == ("incomplete", False)
    assert any("self-test" in result for it in models.asked() for result in results_of(it))


def test_only_the_proof_closes_a_proved_issue(review, repo, models):
    models.findings["a"] = found(finding())
    (issue,) = review()["issues"]
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("refute"))
    repo.commit({"price.sh": "echo $((5 + 7))\n"})
    assert review("--no-run")["verdict"] == "block"
    (again,) = review()["issues"]
    assert (again["id"], again["blocking"], again["proof"]["new"]["output"]) == (
        issue["id"],
        True,
        "got 12\n",
    )
    models.rulings = dict.fromkeys("ab", ruled("confirm"))
    repo.commit({"price.sh": "echo $((4 + 6))\n"})
    report = review()
    assert (report["verdict"], [it["id"] for it in report["fixed"]]) == ("pass", [issue["id"]])


def test_a_broken_test_that_is_gutted_is_not_called_fixed(review, repo):
    repo.git("checkout", "-q", "main")
    repo.commit({"tests/price.sh": CHECK})
    repo.git("rebase", "main", "topic")
    settings = 'test = "sh tests/price.sh"'
    assert review(settings=settings, seats=())["verdict"] == "block"
    repo.commit({"tests/price.sh": "true\n"})
    report = review(settings=settings, seats=())
    assert report["fixed"] == []
    assert any("isn't called fixed" in note for note in report["notes"])


@pytest.mark.parametrize(("stance", "verdict"), [("refute", "pass"), ("confirm", "block")])
def test_a_proof_that_a_rename_has_outdated_leaves_it_to_the_seats(
    review, repo, models, stance, verdict
):
    models.findings["a"] = found(finding())
    assert review()["verdict"] == "block"
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled(stance))
    repo.commit({"price.sh": None, "cost.sh": "echo $((5 + 5))\n"})
    assert review()["verdict"] == verdict
