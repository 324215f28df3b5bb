"""What a command line runs: which check, with which filters, on which paths."""

import re

from moot.reviewers.gaming.reading.patterns import any_of, any_word

_TESTS = any_of(
    r"pytest|py\.test|unittest|tox|nox|\$\(PYTEST\)|manage\.py test",
    r"jest|vitest|mocha|ava|tap|playwright test|cypress run",
    r"(deno|bun|ng) test|node( --\S+)* --test",
    r"gotestsum|ginkgo|(go|\$\(GO\)) test|\$\(GOTEST\)",
    r"(cargo|cross|\$\(CARGO\)|\$\{\{ env.CARGO \}\})( \+\w+)? (test|nextest|tarpaulin|llvm-cov)",
    r"(npm|yarn|pnpm|bun|make|just|task|hatch|\$\(MAKE\))( run)? (test|check|e2e|cov)[\w:-]*",
    r"(mvnw?|gradlew?)( -\S+| clean)* (test|check|verify|build|install|package)",
    r"(dotnet|swift|mix|sbt|bazel|dart|flutter|rake|rails|composer) test|rspec|phpunit|ctest",
    r"[\w/-]*(tests?|verify|checks?)\.sh|scripts?/(test|check)",
)
_LINTERS = any_of(
    r"mypy|pyright|ruff|flake8|pylint|bandit|black --check|pre-commit run|coverage report",
    r"eslint|tsc|biome|oxlint|prettier --check",
    r"golangci-lint(-action)?|staticcheck|go vet|cargo (clippy|fmt)",
    r"(npm|yarn|pnpm|bun|make|just)( run)? (lint|type)[\w:-]*",
)
_CHECK = rf"(?<![\w.@-])({_TESTS}|{_LINTERS})(?![\w./=<>-]|(?<!action)@|['\"]?:| *=)"
# Places where a tool is named and not run.
_MENTION = r"\b(install|add|echo|name:|rm|cache|key:|if:|id:|which|needs:)\s[^&|;]*$|^\[|<\w+>"
_DEPENDENCY = r"[\w-]+ *[=:] *['\"]?[~^<>=\d{]|['\"]\S+['\"],?$"
_DEPENDENCIES = any_word(r"dependenc requires deps\b repos:")

_SELECTOR = any_of(
    r"--(ignore(-glob|-pattern)?|deselect|skip|exclude(-tag)?|f?grep(-invert)?|tests?)",
    r"--(testPathIgnorePatterns|testNamePattern|testPathPatterns?|test-(name|skip)-pattern)",
    r"-(k|m|t|g|x|E|run|skip)",
    r"grep -\w*v\w*|-D(test|excludedGroups|groups)",
)
_FILTER = r"(?<![\w-])" + any_of(
    rf"{_SELECTOR}[= ]+(?P<value>\\?\"[^\"]*\"|'[^']*'|[^\s\"',]+)",
    r"(-DskipTests|-Dmaven\.test\.skip|--collect-only|--co|--no-run|--listTests)(?![\w-]|=false)",
    r"(--lib|--lf|--onlyChanged|-short)(?![\w-]|=false)",
)
# The same letters with another meaning (stop at the first failure, a timeout, benchmarks only), and
# a value that is another option or a variable.
_NO_FILTER = r"-x(?! (test|check))|-[tmg] \d|-run[= ]['\"]?\^\$|-[^= ]+[= ]+[\\'\"]*[-$]"
_PATH_OPTION = (
    r" (--(cov|config|require|junit|report|out|root|manifest|import|project|setup)[\w-]*"
    r"|-[crofp]) \S+"
)
_PATH = r"(?=.*(/|\.(py|[jt]s)\b)|tests?$)[\w.*][^=$]*"

NOT_SOURCE = any_word(
    r"node_modules dist\b build\b vendor venv \.git \.tox \.next target\b coverage",
    r"fixtures? docs?\b examples? generated helpers? __mocks__ setup bench migrations third.?party",
    r"\.d\.ts _pb2 \.pb\. \.egg testdata site-packages tmp",
)
"""Paths that every project leaves out of its tests, coverage and lint."""


def check_in(text: str, context: str) -> str:
    """The test or lint command that this line runs, given the lines that it is nested under."""
    runs = (m for m in re.finditer(_CHECK, text) if not re.search(_MENTION, text[: m.start()]))
    check = next((found[1] for found in runs), "")
    return "" if re.search(_DEPENDENCIES, context) or re.match(_DEPENDENCY, text) else check


def runs_tests(check: str) -> bool:
    return bool(check and re.fullmatch(_TESTS, check))


def filters_in(text: str, check: str) -> dict[str, str]:
    """The options that select tests, each with its value."""
    # Options in front of the check are a wrapper's, as in `python -m` or `nyc --exclude`.
    own = text.partition(check)[2] if check and "grep -" not in text else text
    options = re.finditer(_FILTER, re.sub(r"\",\s*\"", " ", own))
    filters = (option for option in options if not re.match(_NO_FILTER, option[0]))
    return {option[0]: (option["value"] or "").strip("\\\"'") for option in filters}


def paths_in(text: str, check: str) -> list[str]:
    """The files and folders that the command is pointed at."""
    arguments = re.sub(_PATH_OPTION, "", re.split(r"&&|\||;|>", text.partition(check)[2])[0])
    words = [word.strip("\"',\\") for word in arguments.split()]
    if check == "cargo test" and words and re.fullmatch(r"\w[\w:]*", words[0]):
        # A bare word is a filter, which works like a path into the modules.
        return [f"crate::{words[0]}"]
    return [word.removeprefix("./").rstrip("/") for word in words if re.fullmatch(_PATH, word)]
