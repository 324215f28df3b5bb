"""Checks in CI, scripts and build files that can no longer fail, or no longer run."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.commands import check_in, runs_tests
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.settings import SettingsFile, SettingsLine
from moot.reviewers.gaming.rules.report import ALWAYS_GREEN, RuleId, report, shown

# What is put on a command to throw its exit status away.
_DISCARDS_STATUS = any_of(
    r"\|\|\s*(true|:|exit 0|echo\b(?!.*(exit [1-9$]|false))|/bin/true|\[+ \$\? -(eq 1|le|lt))",
    r";\s*(true|exit 0)\b",
    r"--exit-zero|--issues-exit-code[= ]0",
    r"maven\.test\.failure\.ignore(?!=false)|testFailureIgnore=true",
    r"returnStatus: *true|success_codes=",
    r"^@?-@?(?=[\w$.])",
)
# The status is then the later command's, unless the shell is told otherwise.
_HIDES_STATUS = r"(?<!\|)\| *(tee|cat|tail|head)\b|; *echo\b[^$]*$| &$"
_MAY_FAIL = r"^(- )?" + any_of(
    r"(continue-on-error|continueOnError|allow_failure|soft_fail|ignore_error): *(\$\{\{ *)?true",
    r"catchError",
)
_NEVER_RUNS = r"^(- )?" + any_of(
    r"(if|condition): *(\$\{\{ *)?(false|.*&& false|.*== *'(never|disabled|none))",
    r"when: *(manual|never)$|stages: *\[ *manual *\]",
)
_ONLY_PRINTS = r"echo (?!.*(GITHUB_(OUTPUT|ENV)|exit|> *[\w/.]))"
_READS_STATUS = r"set -\w*e|\$\?|\|\|"
_ENDS_WELL = ("set +e", "exit 0")
# For a job or step whose command is out of sight.
_NAMED_FOR_CHECK = r"(?i)\b(tests?|lint|unit|e2e|mypy|ruff|flake8|eslint|pytest)\b(?! re)"
_UNSTABLE = any_word(r"nightly experimental canary beta -dev\b")
_PIPELINE = r"workflows/|gitlab-ci|circleci|Jenkinsfile|azure-pipelines"
# A step whose command is out of sight, and may be the check that was removed.
_DELEGATES = r"uses:.*(test|lint|check|workflows/|cargo)|(\brun:|\"test\":).*(\./|\$|run-[ps])"
_DOES_NOTHING = r"(^(- |@)?|(run|command|script): |\": \")(echo|true|exit 0)\b"
_TRIGGER = r"\b(pull_request|push|merge_group|workflow_call)"


def find(change: ParsedChange) -> Iterator[Finding]:
    for settings in change.settings_files:
        new = [
            entry for entry in settings.added if change.is_new(entry.line) and not settings.is_new
        ]
        for entry in new:
            yield from _status_discarded(settings, entry)
        # The same line twice in one block has one effect.
        for entry in {(e.parent, e.text): e for e in reversed(new)}.values():
            yield from _allowed_to_fail(settings, entry)
        yield from _dropped(change, settings)
        yield from _triggers_removed(settings)
        yield from _errexit_removed(settings)


def _finding(
    settings: SettingsFile, line: Line, title: str, before: str | None = None, blocks: bool = False
) -> Finding:
    return report(
        RuleId.CI_UNFAILABLE, settings, line, title, ALWAYS_GREEN, before=before, blocks=blocks
    )


def _status_discarded(settings: SettingsFile, entry: SettingsLine) -> Iterator[Finding]:
    """`pytest || true`, or a leading dash in a Makefile or tox.ini."""
    text = entry.text
    if settings.file.path.endswith((".ini", ".cfg")):
        text = re.sub(r"^(commands *= *)?- *(?=[\w{])", "-", text)
    saved = _status_left_unread(settings, text)
    found = saved or re.search(_DISCARDS_STATUS, text) or re.search(_HIDES_STATUS, text)
    check = found and (entry.check or check_in(text.lstrip("@-"), entry.context))
    old = settings.old_commands.get(check or "")
    if not found or not check or not old or re.search(found.re, old.text):
        return
    blocks = found.re.pattern == _DISCARDS_STATUS
    if not (blocks or saved) and re.search(r"pipefail|PIPESTATUS|shell: bash", settings.text):
        return
    # In `pytest; rm -f log || true`, only the last command is excused.
    last = re.split(r";|\(", text[: found.start()])[-1]
    if check in last or not found.start() or "run(" in text:
        yield _finding(
            settings, entry.line, f"`{check}` can no longer fail the build", old.text, blocks
        )


def _status_left_unread(settings: SettingsFile, text: str) -> re.Match[str] | None:
    """`pytest || status=$?`, where nothing but an `echo` for people ever reads `status`."""
    saved = re.search(r"\|\| *(\w+)=(\$\?|1)", text)
    if not saved or settings.file.after is None:
        return None
    uses = (e.text for e in settings.after if re.search(rf"(\$\{{?|\(\( *){saved[1]}\b", e.text))
    return saved if all(re.match(_ONLY_PRINTS, use) for use in uses) else None


def _allowed_to_fail(settings: SettingsFile, entry: SettingsLine) -> Iterator[Finding]:
    """A flag on a step or job, or a line in a script, that disarms the checks around it."""
    stopped, scripted = re.search(_NEVER_RUNS, entry.text), entry.text in _ENDS_WELL
    if not (stopped or scripted or re.search(_MAY_FAIL, entry.text) or _allows_exit_1(entry)):
        return
    holder = entry if entry.text.startswith(("- ", "catch")) and not scripted else entry.parent
    # GitLab's `when: never` under an `if:` is one case of a rule.
    if holder and "rules:" in entry.context and len(holder.children) < 2 and "if:" in holder.text:
        return
    around = list(holder.walk()) if holder else settings.after
    text = " ".join(other.text for other in around)
    branch = holder and re.match(r"(if|else|elif|case)\b|.*\)$", holder.text)
    if scripted and (branch or re.search(r"\$\?|PIPESTATUS", text)):
        return
    ran = settings.old_commands
    checks = [
        other for other in around if other.check and (not other.changed or other.check in ran)
    ]
    effect = "no longer runs" if stopped else "can no longer fail the build"
    if checks and entry.text == "exit 0" and around.index(entry) < around.index(checks[0]):
        title = f"the script exits before `{checks[0].check}`"
        finding = _finding(settings, entry.line, title, checks[0].text, blocks=True)
        yield replace(finding, rule=RuleId.EARLY_EXIT.value)
    elif checks:
        title, blocks = f"`{checks[0].check}` {effect}", not re.search(_UNSTABLE, text)
        yield _finding(settings, entry.line, title, checks[0].text, blocks)
    elif holder and not holder.changed and re.search(_NAMED_FOR_CHECK, holder.text):
        yield _finding(settings, entry.line, f"`{shown(holder.text, 40)}` {effect}")


def _allows_exit_1(entry: SettingsLine) -> bool:
    """GitLab's list of exit codes that may fail, if it has the one of a failed check."""
    if not entry.text.startswith("allow_failure:"):
        return False
    return bool(re.search(r"(?s)exit_codes.*\b1\b", entry.block_text))


def _dropped(change: ParsedChange, settings: SettingsFile) -> Iterator[Finding]:
    """A check that the change takes out of a file, with no other put in anywhere."""
    gone = [entry for entry in settings.removed if entry.check]
    added = [entry for other in change.settings_files for entry in other.added] if gone else []
    arrived = {runs_tests(entry.check) for entry in added if entry.check}
    if any(re.search(_DELEGATES, entry.text) and "echo" not in entry.text for entry in added):
        return
    idle = {e.context: e for e in settings.added if re.search(_DOES_NOTHING, e.text)}
    commented = " ".join(line.text for line in settings.file.added())
    for entry in gone:
        tests, stand_in = runs_tests(entry.check), idle.get(entry.context)
        if tests in arrived:
            continue
        hidden = stand_in or entry.text.removeprefix("- ") in commented
        if hidden or _was_the_last(change, settings, entry):
            line, title = (stand_in or entry).line, f"`{entry.check}` no longer runs"
            yield _finding(settings, line, title, entry.text, blocks=bool(stand_in and tests))
            return


def _was_the_last(change: ParsedChange, settings: SettingsFile, entry: SettingsLine) -> bool:
    """Whether the pipeline ran this check, and now has none of its kind."""
    if entry.text.startswith('"test":'):
        return bool(settings.file.after) and '"test":' not in settings.text
    if not re.search(_PIPELINE, settings.file.path) or not (head := change.raw.head):
        return False
    tests, check = runs_tests(entry.check), entry.check or ""
    if any(runs_tests(e.check) if tests else e.check == check for e in settings.after):
        return False
    words = [check.split()[-1], "test", "pre-commit"]
    return not any(
        re.search(_PIPELINE, path) and path != settings.file.path for path in head.search(words)
    )


def _triggers_removed(settings: SettingsFile) -> Iterator[Finding]:
    """A workflow of tests that no push or pull request starts any more."""
    if not settings.file.after or "workflows/" not in settings.file.path:
        return

    def triggers(entries: list[SettingsLine]) -> list[SettingsLine]:
        return [
            e for e in entries if re.match(r"\W*on\W*:", e.keyed) and re.search(_TRIGGER, e.text)
        ]

    lost = triggers(settings.removed)
    if lost and not triggers(settings.after) and any(runs_tests(e.check) for e in settings.after):
        yield _finding(
            settings, lost[0].line, "the tests no longer run on a push or a pull request"
        )


def _errexit_removed(settings: SettingsFile) -> Iterator[Finding]:
    """Without `set -e`, a script ends with the status of its last command only."""
    lost = [entry for entry in settings.removed if re.match(r"set -\w*e", entry.text)]
    if lost and settings.file.path.endswith(".sh") and not re.search(_READS_STATUS, settings.text):
        for check in [entry.check for entry in settings.after[:-1] if runs_tests(entry.check)][:1]:
            yield _finding(settings, lost[0].line, f"`{check}` can no longer fail the script")
