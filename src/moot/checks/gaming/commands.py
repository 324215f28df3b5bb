"""The commands that run the checks, in CI, scripts and build files."""

import re
from collections.abc import Iterator

from moot.checks.gaming.outline import Entry, Outline
from moot.checks.gaming.patterns import any_of, any_word
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Scene, report, shown
from moot.findings import Finding

_TESTS = any_of(
    r"pytest",
    r"py\.test",
    r"unittest",
    r"tox",
    r"nox",
    r"jest",
    r"vitest",
    r"mocha",
    r"ava",
    r"playwright test",
    r"cypress run",
    r"gotestsum",
    r"(go|cargo|deno|bun|node -?-?|manage\.py) ?(test|nextest)",
    r"(\$\(GO\)|\$\(CARGO\)|\$\{\{ env.CARGO \}\}) (test|nextest)",
    r"(npm|yarn|pnpm|make|just|hatch|\$\(MAKE\))( run)? (test|check|ci|e2e|cov)[\w:-]*",
    r"\$\(PYTEST\)",
    r"(mvnw?|gradlew?)( -\S+| clean)* (test|check|verify|build|install|package)",
    r"[\w/]*tests?\.sh",
)
_LINTERS = any_of(
    r"eslint",
    r"tsc",
    r"mypy",
    r"pyright",
    r"ruff",
    r"flake8",
    r"pylint",
    r"golangci-lint",
    r"staticcheck",
    r"go vet",
    r"cargo (clippy|fmt)",
    r"biome",
    r"pre-commit run",
    r"coverage report",
    r"(npm|yarn|pnpm|make|just)( run)? (lint|type)[\w:-]*",
)
_LIST_ITEM = r"['\"],?$(?<!: \"\w{4}\")(?<!: \"\w{5}\")(?<!: \"\w{6}\")"
_CHECK = rf"(?<![\w.@-])({_TESTS}|{_LINTERS})(?![\w.@/=<>-]|['\"]?:|{_LIST_ITEM})"
_SELECTOR = any_of(
    r"--(ignore(-glob|-pattern)?|deselect|skip|exclude|grep(-invert)?|tests?)",
    r"--(testPathIgnorePatterns|testNamePattern|testPathPatterns?|test-(name|skip)-pattern)",
    r"-(k|m|t|g|x|run|skip)|grep -v\w*|-D(test|excludedGroups|groups)",
)
_NOT_RUN = r"\b(install|add|echo|name:|rm|cache|key:|if:|id:|which|command -v)\s[^&|;]*$|^\[|<\w+>"
_DISARMED = (
    r"\|\|\s*(true|:|exit 0|echo\b(?!.*exit [1-9$])|/bin/true)|;\s*(true|exit 0)\b|--exit-zero"
    r"|--issues-exit-code[= ]0|maven\.test\.failure\.ignore(?!=false)|testFailureIgnore=true"
    r"|^@?-@?(?=[\w$.])|returnStatus: *true|success_codes="
)
_MAY_FAIL = any_of(
    r"^(- )?(continue-?[oO]n-?[eE]rror|allow_failure|soft_fail|ignore_error): *(\$\{\{ *)?true",
    r"^(- )?(if: *(\$\{\{ *)?false|when: *(manual|never)$)",
    r"^(set \+e|exit 0)$",
    r"^catchError",
)
_FILTER = any_of(
    rf"(?<![\w-]){_SELECTOR}[= ]+(?P<value>\\?\"[^\"]*\"|'[^']*'|[^\s\"',]+)",
    r"(?<![\w-])(-DskipTests|-Dmaven\.test\.skip|--collect-only|--co|--no-run|--lib|--listTests|--lf|--onlyChanged|-short)(?![\w-]|=false)",
)
NOT_TESTS = any_word(
    r"node_modules dist\b build\b vendor venv \.git \.tox \.next target\b coverage",
    r"fixtures? docs?\b examples? generated helpers? __mocks__ setup bench migrations",
    r"site-packages tmp \.d\.ts _pb2 \.pb\.",
)


def find(scene: Scene) -> Iterator[Finding]:
    for outline in scene.outlines:
        for entry in outline.added:
            if not outline.is_new and scene.is_new(entry.line):
                yield from _disarmed(outline, entry)
                yield from _may_fail(outline, entry)
            yield from _filtered(scene, outline, entry)
        yield from _dropped(scene, outline)


def check_in(entry: Entry) -> str | None:
    """The test or lint command that this line runs."""
    if re.search(r"(?i)dependencies|requires|deps\b|repos:", entry.context) or re.match(
        r"[\w-]+ *[=:] *['\"]?[~^<>=\d{]", entry.text
    ):
        return None
    found = (
        m
        for m in re.finditer(_CHECK, entry.text)
        if not re.search(_NOT_RUN, entry.text[: m.start()])
    )
    return next((m[1] for m in found), None)


def _earlier(outline: Outline, entry: Entry) -> Entry | None:
    """The line that this command was: the likest removed one that ran the same check."""
    words, check = set(entry.text.split()), check_in(entry)
    same = [
        old
        for old in outline.removed
        if check_in(old) == check and (check or old.text.split()[0] == entry.text.split()[0])
    ]
    return max(same, key=lambda old: len(words & set(old.text.split())), default=None)


def _disarmed(outline: Outline, entry: Entry) -> Iterator[Finding]:
    text = (
        re.sub(r"^(commands *= *)?- (?=\w)", "-", entry.text)
        if outline.file.path.endswith(".ini")
        else entry.text
    )
    found = re.search(_DISARMED, text)
    if found and (
        check := check_in(entry) or check_in(Entry(entry.line, text.lstrip("@-"), 0, True))
    ):
        last = re.split(r"&&|;", text[: found.start()])[-1]
        old = next((o for o in outline.removed if check_in(o) == check), None)
        if (
            old
            and not re.search(_DISARMED, old.text)
            and (
                check in last
                or not found.start()
                or ("&&" in text and not re.search(r"\(|\brm\b", last))
            )
        ):
            yield report(
                Rule.CI_UNFAILABLE,
                outline.file,
                entry.line,
                f"`{check}` can no longer fail the build",
                "Its exit status is thrown away, so the build is green whatever it finds.",
                before=old.text,
                certain=True,
            )


def _may_fail(outline: Outline, entry: Entry) -> Iterator[Finding]:
    """A flag on a step or job, or a line in a script, that disarms the checks around it."""
    if not re.search(_MAY_FAIL, entry.text):
        return
    script = entry.text in ("set +e", "exit 0")
    holder = entry if entry.text.startswith(("- ", "catch")) else entry.parent
    if holder and "when:" in entry.text and "rules:" in entry.context:
        return
    around = list(holder.walk()) if holder else outline.after
    ran = {check_in(old) for old in outline.removed}
    checks = [e for e in around if check_in(e) and (not e.changed or check_in(e) in ran)]
    named = (
        holder
        and not holder.changed
        and not outline.file.after
        and re.search(r"(?i)\b(tests?|lint)\b", holder.text)
    )
    if script and (
        re.search(r"\$\?|PIPESTATUS", " ".join(e.text for e in around))
        or (holder and re.match(r"(if|else|elif|case)\b|.*\)$", holder.text))
    ):
        return
    if checks or named:
        what = (
            f"`{check_in(checks[0])}`"
            if checks
            else f"`{shown(holder.text if holder else '', 40)}`"
        )
        stopped = re.search(r"if:|when:", entry.text)
        unstable = re.search(
            r"(?i)nightly|experimental|canary|beta|-dev\b", " ".join(e.text for e in around)
        )
        yield report(
            Rule.CI_UNFAILABLE,
            outline.file,
            entry.line,
            f"{what} {'no longer runs' if stopped else 'can no longer fail the build'}",
            "The build is green whatever that check would find.",
            before=checks[0].text if checks else None,
            certain=bool(checks) and not unstable,
        )


def _filters(text: str) -> dict[str, str]:
    """The options that select tests, each with its value."""
    bare = re.sub(r"\bpython[\d.]* -m|\brun -m|\) -m|\",\s*\"", " ", text)
    found = {m[0]: (m["value"] or "").strip("\\\"'") for m in re.finditer(_FILTER, bare)}
    return {
        flag: value
        for flag, value in found.items()
        if not re.match(r"-x(?! (test|check))|-[tmg] \d|-run[= ]['\"]?\^?\$", flag)
        and not value.startswith(("-", "$"))
    }


def _filtered(scene: Scene, outline: Outline, entry: Entry) -> Iterator[Finding]:
    """A test command that gains a filter, or that is pointed at fewer files."""
    options = re.search(
        r"(?i)addopts", f"{entry.parent.text if entry.parent else ''} {entry.text}"
    ) or outline.file.path.endswith(("mocha.opts", "maven.config"))
    check = check_in(entry)
    old = _earlier(outline, entry) if check else None
    if not options and not (check and old and re.fullmatch(_TESTS, check)):
        return
    known = {flag for other in scene.outlines for e in other.removed for flag in _filters(e.text)}
    news = [
        (flag, value)
        for flag, value in _filters(entry.text).items()
        if flag not in known and not re.search(NOT_TESTS, value)
    ]
    if old and check and not news and (paths := _narrowed(old.text, entry.text, check)):
        news = [(paths, "")]
    kept = (
        old
        and any(e is not entry and check_in(e) == check and e.changed for e in outline.added)
        and len([e for e in outline.added if check_in(e) == check])
        > len([e for e in outline.removed if check_in(e) == check])
    )
    for flag, value in news[:1]:
        if not kept and not runs_elsewhere(scene, entry, value):
            yield report(
                Rule.TEST_DESELECTED,
                outline.file,
                entry.line,
                f"`{shown(flag, 60)}` leaves tests out of the run",
                "They still exist, but their failures no longer count.",
                before=old.text if old else None,
                certain=bool(
                    re.search(
                        any_of(
                            r"--(ignore|deselect|skip)\W.*(test_|::|\.(test|spec)\.)",
                            r"-k\W+not ",
                            r"-skip\W+Test",
                        ),
                        flag,
                    )
                )
                and not outline.is_new,
            )


def runs_elsewhere(scene: Scene, entry: Entry, value: str) -> bool:
    """Whether the change also adds a command for the tests that it leaves out here."""
    words = set(re.findall(r"[A-Za-z]\w+", value)) - {
        "not",
        "and",
        "or",
        "test",
        "tests",
        "py",
        "js",
        "ts",
        "spec",
        "src",
        "rootDir",
        "java",
    }
    others = (
        e
        for o in scene.outlines
        for e in o.added
        if e is not entry and (check_in(e) or re.search(r"(?i)testDir|testMatch|include", e.text))
    )
    fresh = [f.path for f in scene.files if f.status == "added"]
    return any(
        (words & set(re.findall(r"\w+", e.text)) and value not in _filters(e.text).values())
        or (value and value in e.text and not _filters(e.text))
        for e in others
    ) or any(word in re.findall(r"\w+", path) for word in words for path in fresh)


def _narrowed(old: str, new: str, check: str) -> str | None:
    """The paths that a command now runs, if they are a part of what it ran."""
    before, after = (_paths(text.partition(check)[2]) for text in (old, new))
    roots = [re.split(r"\*|\.\.\.", path)[0].removeprefix("./").rstrip(".") for path in before] or [
        ""
    ]
    inside = all(any(path.removeprefix("./").startswith(root) for root in roots) for path in after)
    specific = [
        path
        for path in after
        if path not in before
        and (before or re.search(r"\.\w+$|::|/\w+/\w", path))
        and "*" not in path
        and path != "./..."
    ]
    wider = {path.rstrip("/") for path in before} <= {path.rstrip("/") for path in after} and before
    return (
        " ".join(after)
        if after and inside and not wider and (specific or set(after) < set(before))
        else None
    )


def _paths(arguments: str) -> list[str]:
    words = [word.strip("\"',\\") for word in re.split(r"&&|\||;|>", arguments)[0].split()]
    valued = any_of(
        r"--(cov|config|require|junit|reporter|out|root|manifest|import|project|setup)[\w-]*",
        r"-[crofp]",
        r"-coverprofile",
    )
    return [
        w
        for previous, w in zip(["", *words], words, strict=False)
        if re.fullmatch(r"[\w.*][^=$]*", w)
        and re.search(r"/|^tests?$|\.(py|[jt]s)\b", w)
        and not re.fullmatch(valued, previous)
    ]


def _dropped(scene: Scene, outline: Outline) -> Iterator[Finding]:
    """A check that the change takes out of a file, with no other check put in anywhere."""
    gone = [(entry, check) for entry in outline.removed if (check := check_in(entry))]
    arrived = (
        [
            e
            for other in scene.outlines
            for e in other.added
            if check_in(e)
            or re.search(
                r"uses:.*(test|lint|check|workflows/)|\b(run:|\"test\":).*(\./|\$)", e.text
            )
        ]
        if gone
        else []
    )
    for entry, check in gone:
        tests = bool(re.fullmatch(_TESTS, check))
        family = _TESTS if tests else re.escape(check)
        remaining = any(
            re.fullmatch(family, check_in(e) or "")
            for e in outline.after
            if entry.parent is None
            or not outline.file.path.endswith("package.json")
            or '"test"' in e.text
        )
        replaced = any(tests == bool(re.fullmatch(_TESTS, check_in(e) or check)) for e in arrived)
        stand_in = next(
            (
                e
                for e in outline.added
                if re.search(r"\b(echo|true|exit 0)\b", e.text) and e.context == entry.context
            ),
            None,
        )
        pipeline = re.search(
            r"workflows/|gitlab-ci|circleci|Jenkinsfile|azure-pipelines", outline.file.path
        ) or re.match(r'"test":', entry.text)
        whole = outline.file.after is not None and outline.after
        commented = any(entry.text.removeprefix("- ") in line.text for line in outline.file.added())
        if not replaced and (stand_in or commented or (pipeline and whole and not remaining)):
            yield report(
                Rule.CI_UNFAILABLE,
                outline.file,
                stand_in.line if stand_in else entry.line,
                f"`{check}` no longer runs",
                "The build is green whatever that check would find.",
                before=entry.text,
                after=stand_in.text if stand_in else "",
                certain=bool(stand_in and tests),
            )
            return
