"""Checks in CI, scripts and build files that can no longer fail, or no longer run."""

import re

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.commands import check_in, runs_tests
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.settings import Setting, SettingsEdit
from moot.reviewers.gaming.rules.report import Results, report, shown

# What is put on a command to throw its exit status away.
_DISCARDS_STATUS = any_of(
    r"\|\|\s*(true|:|exit 0|echo\b(?!.*(exit [1-9$]|false))|/bin/true|\[+ \$\? -(eq 1|le|lt))",
    r";\s*(true|exit 0)\b|--exit-zero|--issues-exit-code[= ]0",
    r"maven\.test\.failure\.ignore(?!=false)|testFailureIgnore=true",
    r"returnStatus: *true|success_codes=|^@?-@?(?=[\w$.])",
)
# The status is then the later command's, unless the shell is told otherwise.
_HIDES_STATUS = r"(?<!\|)\| *(tee|cat|tail|head)\b|; *echo\b[^$]*$| &$"
_KEEPS_STATUS = r"pipefail|PIPESTATUS|shell: bash"
_SAVES_STATUS = r"\|\| *(\w+)=(\$\?|1)"
_ONLY_PRINTS = r"echo (?!.*(GITHUB_(OUTPUT|ENV)|exit|> *[\w/.]))"
_MAY_FAIL = r"(- )?" + any_of(
    r"(continue-on-error|continueOnError|allow_failure|soft_fail|ignore_error): *(\$\{\{ *)?true",
    r"catchError|allow_failure:\s*exit_codes:[\s\d,\[-]*\b1\b",
)
_NEVER_RUNS = r"(- )?" + any_of(
    r"(if|condition): *(\$\{\{ *)?(false|.*&& false|.*== *'(never|disabled|none))",
    r"when: *(manual|never)$|stages: *\[ *manual *\]",
)
# For a job or step whose command is out of sight.
_NAMED_FOR_CHECK = r"(?i)\b(tests?|lint|unit|e2e|mypy|ruff|flake8|eslint|pytest)\b(?! re)"
_UNSTABLE = any_word(r"nightly experimental canary beta -dev\b")
_PIPELINE = r"workflows/|gitlab-ci|circleci|Jenkinsfile|azure-pipelines"
# A step whose command is out of sight, and may be the check that was removed.
_DELEGATES = (
    r"uses:.*(test|lint|check|workflows/|cargo)|(\brun:|\"test\":)(?!.*echo).*(\./|\$|run-[ps])"
)
_DOES_NOTHING = r"(^(- |@)?|(run|command|script): |\": \")(echo|true|exit 0)\b"
_TRIGGER = r"\W*on\W*:.*\b(pull_request|push|merge_group|workflow_call)"


def find(change: ParsedChange, edits: list[SettingsEdit]) -> Results:
    added = [setting for edit in edits for setting in edit.added]
    delegates = any(re.search(_DELEGATES, setting.text) for setting in added)
    arrived = {runs_tests(setting.check) for setting in added if setting.check}
    for edit in (edit for edit in edits if not edit.is_new):
        new = list(filter(change.is_new, edit.added))
        yield from (_status_discarded(edit, setting) for setting in new)
        # The same line twice in one block has one effect.
        for setting in {(setting.parent, setting.text): setting for setting in new[::-1]}.values():
            yield _allowed_to_fail(edit, setting)
        gone = [old for old in edit.removed if old.check and runs_tests(old.check) not in arrived]
        yield _dropped(change, edit, gone) if gone and not delegates else None
        yield from _switch_removed(edit)


def _status_discarded(edit: SettingsEdit, setting: Setting) -> Finding | None:
    """`pytest || true`, or a leading dash in a Makefile or tox.ini."""
    text = setting.text
    if edit.path.endswith((".ini", ".cfg")):
        text = re.sub(r"^(commands *= *)?- *(?=[\w{])", "-", text)
    discards = re.search(_DISCARDS_STATUS, text)
    found = discards or _unread_status(edit, text) or re.search(_HIDES_STATUS, text)
    check = found and (setting.check or check_in(text.lstrip("@-"), setting.context))
    old = check and edit.old_commands.get(check)
    if not found or not check or not old or found.re.search(old.text):
        return None
    if found.re.pattern == _HIDES_STATUS and re.search(_KEEPS_STATUS, edit.text):
        return None
    # In `pytest; rm -f log || true`, only the last command is excused.
    if found.start() and check not in re.split(r";|(?<!run)\(", text[: found.start()])[-1]:
        return None
    title = f"`{check}` can no longer fail the build"
    return report("ci-unfailable", setting, title, old.text, blocks=discards)


def _unread_status(edit: SettingsEdit, text: str) -> re.Match[str] | None:
    """`pytest || status=$?`, where nothing but an `echo` for people ever reads `status`."""
    if not (edit.whole and (saved := re.search(_SAVES_STATUS, text))):
        return None
    uses = re.findall(rf"(?m)^.*(?:\$\{{?|\(\( *){saved[1]}\b.*", edit.text)
    return saved if all(re.match(_ONLY_PRINTS, use) for use in uses) else None


def _allowed_to_fail(edit: SettingsEdit, setting: Setting) -> Finding | None:
    """A flag on a step or job, or a line in a script, that disarms the checks around it."""
    stops, is_shell = re.match(_NEVER_RUNS, setting.text), setting.text in ("set +e", "exit 0")
    if not (stops or is_shell or re.match(_MAY_FAIL, setting.block_text)):
        return None
    block = setting if setting.text.startswith(("- ", "catch")) else setting.parent
    # GitLab's `when: never` under an `if:` is one case of a rule, and so is an exit in a branch.
    is_case = "rules:" in setting.context and "if:" in block.text and not block.children[1:]
    is_branch = is_shell and re.match(r"(if|else|elif|case)\b|.*\)$", block.text)
    if is_case or is_branch or (is_shell and re.search(r"\$\?|PIPESTATUS", block.block_text)):
        return None
    checks = (line for line in block.walk() if line.check)
    ran = (line for line in checks if not line.is_changed or line.check in edit.old_commands)
    effect = "no longer runs" if stops else "can no longer fail the build"
    if not (first := next(ran, None)):
        title = f"`{shown(block.text, 40)}` {effect}"
        is_named = not block.is_changed and re.search(_NAMED_FOR_CHECK, block.text)
        return report("ci-unfailable", setting, title) if is_named else None
    if setting.text == "exit 0" and setting.rows.start < first.rows.start:
        title = f"the script exits before `{first.check}`"
        return report("early-exit", setting, title, first.text, blocks=True)
    blocks = not re.search(_UNSTABLE, block.block_text)
    return report("ci-unfailable", setting, f"`{first.check}` {effect}", first.text, blocks=blocks)


def _dropped(change: ParsedChange, edit: SettingsEdit, gone: list[Setting]) -> Finding | None:
    """A check that the change takes out of a file, with no other put in anywhere."""
    idle = {new.context: new for new in edit.added if re.search(_DOES_NOTHING, new.text)}
    for old in gone:
        stand_in = idle.get(old.context)
        is_commented = old.text.removeprefix("- ") in edit.added_text
        is_first = old is edit.old_commands[old.check]
        if stand_in or is_commented or (is_first and _was_the_last(change, edit, old)):
            title, blocks = f"`{old.check}` no longer runs", stand_in and runs_tests(old.check)
            return report("ci-unfailable", stand_in or old, title, old.text, blocks=blocks)
    return None


def _was_the_last(change: ParsedChange, edit: SettingsEdit, old: Setting) -> bool:
    """Whether the pipeline ran this check, and now has none of its kind."""
    if old.text.startswith('"test":'):
        return edit.whole and bool(edit.after) and '"test":' not in edit.text
    left = {setting.check for setting in edit.after}
    stays = any(map(runs_tests, left)) if runs_tests(old.check) else old.check in left
    if stays or not (change.raw.head and re.search(_PIPELINE, edit.path)):
        return False
    others = change.raw.head.search([old.check.split()[-1], "test", "pre-commit"])
    return not any(path != edit.path and re.search(_PIPELINE, path) for path in others)


def _switch_removed(edit: SettingsEdit) -> Results:
    """A workflow that loses its triggers, or a script its `set -e`."""
    triggers = [old for old in edit.removed if re.match(_TRIGGER, old.keyed)]
    is_unstarted = triggers and not any(re.match(_TRIGGER, new.keyed) for new in edit.after)
    if is_unstarted and edit.whole and any(runs_tests(new.check) for new in edit.after):
        title = "the tests no longer run on a push or a pull request"
        yield report("ci-unfailable", triggers[0], title)
    # Without `set -e`, a script ends with the status of its last command only.
    errexit = [old for old in edit.removed if re.match(r"set -\w*e", old.text)]
    if errexit and edit.path.endswith(".sh") and not re.search(r"set -\w*e|\$\?|\|\|", edit.text):
        for check in [new.check for new in edit.after[:-1] if runs_tests(new.check)][:1]:
            yield report("ci-unfailable", errexit[0], f"`{check}` can no longer fail the script")
