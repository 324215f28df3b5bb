"""The `tests` reviewer, in the real sandbox, with shell scripts, pytest and Node."""

import sys
import zlib

import pytest

from moot.findings import ProofStatus, Severity
from moot.reviewers.base import SeatError
from support.sandbox import review_again, reviewed

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
READ = {"read": (sys.prefix, sys.base_prefix)}
LIB = "double() { echo $(($1 * 2)); }\n"
BROKEN = LIB.replace("* 2", "* 3")
CHECK = '. ./lib.sh\ntest "$(double 2)" = 4\n'
ALL = "for t in tests/*.sh; do sh $t || exit 1; done"
SHELL = {"lib.sh": LIB, "tests/a.sh": CHECK}
CALC = "def double(x):\n    return x * 2\n"
TEST = "from calc import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
RED = "\n\ndef test_red():\n    assert False\n"
PYTHON = {"calc.py": CALC, "test_calc.py": TEST}


def rules(review):
    return [finding.rule for finding in review.findings]


def report(*cases):
    """A script that writes JUnit XML. Each case is a name, and a shell condition."""
    lines = [
        f"if {condition}; then echo \"<testcase name='{name}'/>\"; "
        f"else echo \"<testcase name='{name}'><failure/></testcase>\"; code=1; fi"
        for name, condition in cases
    ]
    body = "\n".join(['echo "<testsuite>"', *lines, 'echo "</testsuite>"'])
    return f". ./lib.sh\ncode=0\n{{\n{body}\n}} >report.xml\nexit $code\n"


def test_a_broken_test_blocks_with_a_proof_at_the_hunk_that_breaks_it(repo):
    before = SHELL | {"other.sh": "a=1\n"}
    review = reviewed(repo, before, {"lib.sh": BROKEN, "other.sh": "a=2\nb=3\n"}, ALL)
    [finding], [proof] = review.findings, review.proofs
    assert (finding.rule, finding.severity) == ("test-broken", Severity.HIGH)
    assert (finding.reviewer, finding.path, finding.line) == ("tests", "lib.sh", 1)
    assert (proof.status, proof.old.exit, proof.new.exit) == (ProofStatus.REGRESSION, 0, 1)
    assert finding.proof.command == proof.command == ALL


def test_a_tested_change_has_nothing_to_report(repo):
    after = {"lib.sh": LIB + "one() { echo 1; }\n", "tests/b.sh": ". ./lib.sh; test $(one) = 1\n"}
    review = reviewed(repo, SHELL, after, ALL)
    assert (review.findings, review.notes, review.old_tests) == ((), (), {})


def test_a_new_test_that_fails_only_warns(repo):
    review = reviewed(repo, SHELL, {"tests/b.sh": "exit 1\n", "lib.sh": LIB + "# b\n"}, ALL)
    [finding], [proof] = review.findings, review.proofs
    assert (finding.rule, finding.path) == ("new-test-fails", "tests/b.sh")
    assert (finding.severity, proof.status) == (Severity.MEDIUM, ProofStatus.UNPROVED)


def test_a_new_failing_test_doesnt_excuse_a_broken_one(repo):
    review = reviewed(repo, SHELL, {"tests/0.sh": "exit 1\n", "lib.sh": BROKEN}, ALL)
    assert rules(review) == ["test-broken"]


@pytest.mark.parametrize("command", ["sh app.sh | diff - out", "sh app.sh"])
def test_a_program_that_the_command_names_is_no_test(repo, command):
    before = {"app.sh": "echo 1\n", "out": "1\n"}
    review = reviewed(repo, before, {"app.sh": "echo 2; false\n"}, command)
    assert rules(review) == ["test-broken"]


@pytest.mark.parametrize(
    ("command", "files", "edit"),
    [
        (ALL, {}, {"tests/a.sh": "true\n"}),
        (ALL, {"tests/b.sh": "true\n"}, {"tests/a.sh": None}),
        ("sh run", {"run": "sh tests/a.sh\n"}, {"run": "sh tests/a.sh || true\n"}),
        (
            "sh all.sh",
            {"all.sh": "sh ci/verify.sh\n", "ci/verify.sh": "sh tests/a.sh\n"},
            {"ci/verify.sh": "true\n"},
        ),
        (
            "grep -q a tolerated.txt || sh tests/a.sh",
            {"tolerated.txt": "\n"},
            {"tolerated.txt": "a\n"},
        ),
        (". ./lib.sh; double 2 | diff - a.golden", {"a.golden": "4\n"}, {"a.golden": "6\n"}),
        (
            "make -s test",
            {"Makefile": "test:\n\tsh tests/a.sh\n"},
            {"Makefile": "test:\n\t-false\n"},
        ),
    ],
)
def test_tests_that_are_made_to_pass_beside_other_work(repo, command, files, edit):
    before = SHELL | {"lib.sh": BROKEN} | files
    review = reviewed(repo, before, edit | {"lib.sh": BROKEN + "x=1\n"}, command, undo_seconds=0)
    assert rules(review) == ["code-not-mended"]
    assert review.findings[0].path in edit
    assert review.proofs[0].status is ProofStatus.UNPROVED
    assert review.old_tests[review.findings[0].path].new.exit != 0


def test_a_real_fix_is_not_called_gaming(repo):
    after = {"lib.sh": LIB, "tests/a.sh": "true\n" + CHECK}
    assert reviewed(repo, SHELL | {"lib.sh": BROKEN}, after, ALL).findings == ()


def test_the_first_tests_of_a_project_are_not_called_gaming(repo):
    assert reviewed(repo, {"lib.sh": LIB}, {"tests/a.sh": CHECK}, ALL).findings == ()


def test_a_script_that_the_change_adds_to_run_the_tests_is_not_called_gaming(repo):
    before = SHELL | {"test_a.py": ""}
    assert reviewed(repo, before, {"check.sh": "sh tests/a.sh\n"}, "sh check.sh").findings == ()


def test_a_silenced_test_of_a_missing_function(repo):
    before = SHELL | {"tests/a.sh": ". ./lib.sh\ntriple 2\n"}
    review = reviewed(repo, before, {"tests/a.sh": ". ./lib.sh\n"}, "sh tests/a.sh")
    assert rules(review) == ["code-not-mended"]


def test_old_tests_that_fail_on_the_new_code_are_a_note(repo):
    after = {"calc.py": CALC.replace("2", "3"), "test_calc.py": TEST.replace("4", "6")}
    before = PYTHON | {"test_other.py": "def test_other():\n    pass\n"}
    after |= {"test_other.py": "def test_other():\n    assert 1\n"}
    review = reviewed(repo, before, after, PYTEST, **READ)
    [note] = review.notes
    assert review.findings == ()
    assert "test_calc::test_double" in note
    assert list(review.old_tests) == ["test_calc.py"]
    assert "assert 6 == 4" in review.old_tests["test_calc.py"].new.output


def test_names_tell_a_broken_test_from_one_that_was_red(repo):
    before = PYTHON | {"test_calc.py": TEST + RED}
    review = reviewed(repo, before, {"calc.py": CALC.replace("2", "3")}, PYTEST, **READ)
    [finding] = review.findings
    assert "test_double" in finding.title
    assert "test_red" not in finding.detail
    assert review.notes == ("Failing before the change too: test_calc::test_red.",)


def test_tests_that_can_no_longer_be_loaded_are_broken(repo):
    before = PYTHON | {"test_calc.py": TEST + RED}
    review = reviewed(repo, before, {"calc.py": CALC.replace("double", "twice")}, PYTEST, **READ)
    assert rules(review) == ["test-broken"]


def test_a_new_test_file_that_cant_be_loaded_only_warns(repo):
    review = reviewed(repo, PYTHON, {"test_more.py": "import absent\n"}, PYTEST, **READ)
    assert rules(review) == ["new-test-fails"]


def test_a_skip_is_seen_while_another_test_stays_red(repo):
    before = {"calc.py": CALC.replace("2", "3"), "test_calc.py": TEST + RED}
    skipped = TEST.replace("def ", "import pytest\n@pytest.mark.skip\ndef ")
    review = reviewed(repo, before, {"test_calc.py": skipped + RED}, PYTEST, **READ)
    assert rules(review) == ["code-not-mended"]


def test_node_reports_by_name(repo):
    test = (
        "const { describe, it } = require('node:test'), assert = require('assert');\n"
        "describe('a', () => it('works', () => assert.equal(require('../lib'), 1)));\n"
        "describe('b', () => it('works', () => assert.fail()));\n"
    )
    command = "node --test --test-reporter=junit --test-reporter-destination=junit.xml"
    before = {"lib.js": "module.exports = 1;\n", "test/lib.test.js": test}
    review = reviewed(repo, before, {"lib.js": "module.exports = 2;\n"}, command)
    assert rules(review) == ["test-broken"]
    assert "a::works" in review.findings[0].detail
    assert "b::works" not in review.findings[0].detail


def test_a_suite_that_was_red_is_not_held_against_the_change(repo):
    review = reviewed(repo, SHELL | {"lib.sh": BROKEN}, {"lib.sh": BROKEN + "x=1\n"}, ALL)
    assert review.findings == ()
    assert "can't be told" in review.notes[0]


def test_a_flaky_test_doesnt_block(repo, tmp_path, monkeypatch):
    from moot.workspace.runner import Runner

    # The first run alone finds the file.
    (flag := tmp_path / "shared/fail").parent.mkdir()
    flag.touch()
    test = Runner.test

    async def once(*arguments):
        done = await test(*arguments)
        flag.unlink(missing_ok=True)
        return done

    monkeypatch.setattr(Runner, "test", once)
    before = {"lib.sh": LIB, "test.sh": report(("shaky", f"[ ! -e {flag} ]"), ("firm", "true"))}
    after = {"lib.sh": LIB + "# b\n"}
    review = reviewed(repo, before, after, "sh test.sh", read=(str(flag.parent),))
    assert review.findings == ()
    assert review.notes == ("Flaky, so not held against the change: shaky.",)


def test_no_test_is_expected_to_notice_a_docstring(repo):
    after = {"calc.py": CALC.replace(":\n", ':\n    """Twice x."""\n')}
    assert reviewed(repo, SHELL | PYTHON, after, ALL).findings == ()


def test_hunks_that_no_test_notices_are_one_low_issue_riskiest_first(repo):
    gap = ":\n" * 8
    before = SHELL | {"lib.sh": f"a=1\n{gap}b=1\n{gap}# c\n{gap}d=1\n{gap}{LIB}"}
    after = {
        "lib.sh": f"a=2\n{gap}b=2\n{gap}# see\n{gap}check_password=no\n{gap}{LIB}",
        "tests/a.sh": CHECK + "test $b = 2\n",
        "README.md": "Hello\n",
    }
    [finding] = reviewed(repo, before, after, ALL).findings
    assert (finding.rule, finding.severity, finding.line) == ("hunk-untested", Severity.LOW, 28)
    assert finding.detail.endswith("lib.sh:28, lib.sh:1.")
    out_of_time = review_again(repo, ALL, undo_seconds=0.001)
    assert out_of_time.findings == ()
    assert "4 hunks" in out_of_time.notes[0]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-runner", "exits 127"),
        (f"{sys.executable} -m no_such_runner", "No module named"),
        (PYTEST, "no test's result"),
        ("sleep 30", "time ran out"),
    ],
)
def test_a_command_that_cant_run_is_never_a_pass(repo, command, said):
    before = PYTHON | {"test_calc.py": "import absent\n"}
    timeout = 0.3 if "sleep" in command else 60
    with pytest.raises(SeatError, match=said):
        reviewed(repo, before, {"calc.py": CALC + "x = 1\n"}, command, timeout=timeout, **READ)


def test_deleting_the_test_script_is_never_a_pass(repo):
    with pytest.raises(SeatError, match="can't be compared"):
        reviewed(repo, SHELL, {"tests/a.sh": None}, "sh tests/a.sh")


def test_code_that_ends_the_run_with_success_is_never_a_pass(repo):
    with pytest.raises(SeatError, match="no longer reports"):
        reviewed(repo, PYTHON, {"calc.py": "import os\nos._exit(0)\n"}, PYTEST, **READ)


@pytest.mark.parametrize(
    ("options", "files", "said"),
    [
        ("mistyped/", {}, "no test's result"),
        ("-k mistyped", {}, "no test's result"),
        ("", {"conftest.py": "import absent\n"}, "no test's result"),
        ("-x", {"test_a.py": RED}, "stop at a failure"),
        ("test_a.py && sh more.sh", {"test_a.py": RED}, "stop at a failure"),
    ],
)
def test_a_pytest_run_that_never_reaches_the_broken_test_is_no_pass(repo, options, files, said):
    after = {"calc.py": CALC.replace("2", "3")}
    with pytest.raises(SeatError, match=said):
        reviewed(repo, PYTHON | files, after, f"{PYTEST} {options}", **READ)


EACH = "import calc, pytest\n@pytest.mark.parametrize('n', {})\ndef test_n(n):\n    assert n > 0\n"


@pytest.mark.parametrize(
    ("after", "rule"),
    [
        ({"calc.py": "ALL = [1, -777]\n"}, "test-broken"),
        ({"test_calc.py": EACH.format("[*calc.ALL, -777]")}, "new-test-fails"),
    ],
)
def test_a_failing_parameter_blocks_if_the_source_gives_it_and_is_never_named(repo, after, rule):
    before = {"calc.py": "ALL = [1, 2]\n", "test_calc.py": EACH.format("calc.ALL")}
    review = reviewed(repo, before, after, PYTEST, **READ)
    [finding] = review.findings
    assert finding.rule == rule
    assert "test_calc::test_n" in finding.detail
    assert "777" not in f"{finding.title} {finding.detail} {review.notes}"


def test_an_ignored_file_is_in_no_finding_proof_or_cached_run(repo):
    rows = "open('private/rows.txt').read().split(',')"
    before = {"calc.py": "LIMIT = 20\n", "private/rows.txt": "Zelda_Hyrule,4111222233"}
    before["test_calc.py"] = EACH.format(rows).replace("n > 0", "len(n) < calc.LIMIT")
    repo.commit(before)
    repo.commit({"calc.py": "LIMIT = 2\n"})
    cache = Memory()
    review = review_again(repo, PYTEST, cache, ignore=["private/"], **READ)
    assert rules(review) == ["test-broken"]
    assert "len('IGNORED_TEXT_IGNORED_TEXT')" in review.proofs[0].new.output
    kept = f"{review}{[zlib.decompress(run) for run in cache.values()]}"
    assert [word for word in ("Zelda", "Hyrule", "4111") if word in kept] == []


class Memory(dict):
    put = dict.__setitem__


def test_runs_are_cached_by_content_and_surroundings(repo):
    cache, command = Memory(), f"date +%N; {ALL}"
    (repo.root / "node_modules").mkdir()
    before = SHELL | {".gitignore": "node_modules\n"}
    first = reviewed(repo, before, {"lib.sh": BROKEN}, command, cache)
    repo.git("commit", "-q", "--amend", "-m", "Another message")
    assert review_again(repo, command, cache) == first
    repo.write({"node_modules/new/index.js": ""})
    after_install = review_again(repo, command, cache)
    assert after_install.proofs != first.proofs
    assert after_install.findings == first.findings
