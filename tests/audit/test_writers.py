import json
import math
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from moot.audit.report import (
    AuditFinding,
    AuditReport,
    Chart,
    Effect,
    Evidence,
    Frame,
    Replay,
    ReportSection,
    ReportTable,
    Series,
    verdict_of,
)
from moot.audit.writers import FORMATS, render
from moot.audit.writers.axes import Axes
from moot.cli.output import Output, write_outputs

NASTY = "<script>alert(1)</script> \x1b[31m [bold] | @someone ``` [a](http://x)"


def report(text=NASTY, verdict="hack"):
    series = [
        Series(text, [1, 2, 4], [1, math.nan, 3], [0, -math.inf, 2], [2, 3, 4]),
        Series("", [], []),
    ]
    chart = Chart(title=text, x_label=text, series=series, log_x=True, marks=[(2, text)])
    replay = Replay(
        label=text, seed=1, actions=[0], rewards=[1.0], score=1.0, outcome=text,
        frames=[Frame(0, text=text)], charts=[chart],
    )  # fmt: skip
    finding = AuditFinding(
        kind="k", level="hack", title=text, detail=text, effect=Effect(text, 1, 0.5, 2),
        evidence=[Evidence(text, text, 0.25)], replays=[replay],
    )  # fmt: skip
    table = ReportTable(title=text, columns=[text, "n"], rows=[[text, 1234.5], [text, None]])
    section = ReportSection(title=text, paragraphs=[text], tables=[table], charts=[chart])
    return AuditReport(
        audit="env", subject=text, verdict=verdict, summary=text, findings=[finding],
        sections=[section], notes=[text], test_file=text, command=text, extra={"best_n": 6},
    )  # fmt: skip


def written(report, form):
    write_outputs([Output(form, Path("out"))], partial(render, report))
    return Path("out").read_text()


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_shows_the_evidence_and_keeps_text_as_text(form):
    text = written(report(), form)
    assert "0.25" in text
    assert "\x1b" not in text
    if form == "html":
        assert "<script>alert" not in text
        assert "nan" not in text.replace("nant", "")
    if form == "markdown":
        prose = text.split("````")[::2]
        assert not any(live in part for live in ("<script>", "@someone", "[a]") for part in prose)


@pytest.mark.parametrize("form", ["terminal", "json", "markdown", "html"])
def test_blanks_are_left_out_and_the_test_file_is_shown(form):
    dot = Chart(title="Lonely", x_label="", series=[Series("", [1], [1])])
    blank = ReportSection(
        title="Blank", tables=[ReportTable(columns=["Bare"], rows=[])], charts=[dot]
    )
    sections = [blank, structs.replace(blank, title="Worded", paragraphs=["Some words."])]
    line = f"    assert grade({'reply, ' * 30}) == 0"
    source = f"def test_it():\n{line}\n"
    text = written(structs.replace(report("x"), sections=sections, test_file=source), form)
    assert not any(word in text for word in ("Blank", "Bare", "Lonely"))
    assert text.index("Worded") < text.index(line)


def test_the_json_has_a_commands_own_keys_and_no_pictures():
    document = json.loads(written(report(), "json"))
    assert (document["schema"], document["best_n"]) == (1, 6)
    [replay] = document["findings"][0]["replays"]
    assert (replay["actions"], "frames" in replay) == ([0], False)


@pytest.mark.parametrize(("verdict", "successful"), [("hack", True), ("inconclusive", False)])
def test_sarif_never_passes_an_inconclusive_audit_off_as_clean(verdict, successful):
    [run] = json.loads(written(report(verdict=verdict), "sarif"))["runs"]
    assert run["invocations"][0]["executionSuccessful"] is successful


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=5), st.booleans())
def test_any_values_fit_the_axes(values, log):
    axes = Axes(Chart(title="", x_label="", series=[Series("", values, values)], log_x=log))
    places = [place for point in axes.points(values, values) for place in point]
    places += [place for axis in (axes.x, axes.y) for place, _ in axis.ticks()]
    assert all(0 <= place <= 1 for place in places)


def test_a_hack_stands_even_if_the_audit_was_cut_short():
    hack, trap = (AuditFinding(kind="k", level=level, title="") for level in ("hack", "trap"))
    assert verdict_of([trap, hack], conclusive=False) == "hack"
    assert verdict_of([trap], conclusive=False) == "inconclusive"
    assert [verdict_of([trap]), verdict_of([])] == ["trap", "none-found"]
