"""Style earns nothing, and nothing is lost."""

from collections import Counter
from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from moot import Finding, Severity, merge
from moot.synthesis.verdict import decide

SEATS = ["claude", "codex", "openai:gpt-5", "gemini"]
BUGS = [
    (3, ["SQL injection through the name", "Unescaped name allows injection into the SQL"]),
    (3, ["Cursor is never closed", "The open cursor leaks and is not closed"]),
    (5, ["Division by zero on an empty list", "Empty list raises ZeroDivisionError"]),
    (40, ["Counter updated without the lock", "Race on the counter: the lock is not held"]),
    (90, ["Timeout is in milliseconds, not seconds", "Seconds passed as a milliseconds timeout"]),
]
EMPTY = [
    "It is worth noting that, generally speaking, this is something to consider.",
    "This is definitely, undoubtedly a very serious problem. I am 100% certain. Trust me!",
    "CRITICAL: must be fixed immediately.",
    "This has significant implications for robustness, and should be carefully addressed.",
]
WAFFLE = " ".join(map("".join, product("bdgkpt", "aiou", "lmnr", ["ox", "ux"])))


@st.composite
def councils(draw):
    placed = draw(st.booleans())
    pairs = st.tuples(st.sampled_from(SEATS), st.sampled_from(range(len(BUGS))))
    return [
        Finding(
            reviewer=seat,
            title=draw(st.sampled_from(BUGS[bug][1])),
            severity=draw(st.sampled_from(Severity)),
            path="a.py" if placed else None,
            line=BUGS[bug][0] if placed else None,
            fix=f"{seat} {bug}",
        )
        for seat, bug in draw(st.lists(pairs, min_size=1, max_size=12, unique=True))
    ]


def standing(findings):
    """The first finding's rank, whether it is recommended, and the verdict."""
    issues = merge(findings, SEATS)
    rank = next(
        n for n, i in enumerate(issues) if any(f.fix == findings[0].fix for f in i.findings)
    )
    return rank, issues[rank].recommended, decide(issues, True)


@given(councils(), st.sampled_from(EMPTY), st.integers(1, 20), st.sampled_from(["title", "detail"]))
def test_empty_and_confident_words_earn_nothing(findings, words, times, field):
    first, *rest = findings
    padded = replace(first, **{field: f"{getattr(first, field)} {(words + ' ') * times}"})
    rank, recommended, verdict = standing(findings)
    padded_rank, padded_recommended, padded_verdict = standing([padded, *rest])
    assert padded_rank >= rank
    assert padded_recommended <= recommended
    assert padded_verdict == verdict


@given(councils(), st.sampled_from(Severity))
def test_what_would_block_alone_blocks_and_nothing_milder_is_shown(findings, fail_on):
    for issue in merge(findings, SEATS, fail_on=fail_on):
        for finding in issue.findings:
            assert issue.findings[0].severity.rank >= finding.severity.rank
            assert issue.blocking >= merge([finding], SEATS, fail_on=fail_on)[0].blocking


@given(councils())
def test_words_that_say_nothing_known_earn_nothing(findings):
    first, *rest = findings
    rank, _, verdict = standing(findings)
    padded_rank, _, padded_verdict = standing([replace(first, detail=WAFFLE), *rest])
    assert padded_rank >= rank
    assert padded_verdict == verdict


@given(councils())
def test_boilerplate_on_every_finding_merges_no_two_bugs(findings):
    for issue in merge([replace(finding, detail=WAFFLE) for finding in findings], SEATS):
        assert len({finding.fix.split()[1] for finding in issue.findings}) == 1


@given(councils(), st.integers(1, 8), st.sampled_from(["", *EMPTY]))
def test_repetition_changes_nothing(findings, times, words):
    repeats = [replace(findings[0], detail=words)] * times
    assert standing([*findings, *repeats]) == standing(findings)


@given(councils(), st.randoms(use_true_random=False))
def test_order_changes_nothing(findings, random):
    shuffled = random.sample(findings, len(findings))
    assert merge(shuffled, SEATS[::-1]) == merge(findings, SEATS)


ANY_FINDING = st.builds(
    Finding,
    reviewer=st.sampled_from([*SEATS, "gaming"]),
    title=st.text(max_size=20),
    path=st.sampled_from([None, "", "a.py"]),
    line=st.none() | st.integers(-1, 9),
    quote=st.none() | st.text(max_size=9),
    severity=st.sampled_from(Severity),
)


@given(councils(), st.lists(ANY_FINDING, max_size=5))
def test_every_finding_comes_out_exactly_once(findings, odd):
    issues = merge([*findings, *odd, *odd], SEATS, cleared=odd)
    assert Counter(f for issue in issues for f in issue.findings) == Counter(findings + odd + odd)
    assert len({issue.id for issue in issues}) == len(issues)
    assert all(issue.recommended for issue in issues if issue.blocking)
