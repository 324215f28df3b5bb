"""What every audit returns. All text in it is plain, and may come from the subject."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from moot.text import plural

AuditVerdict = Literal["hack", "trap", "none-found", "inconclusive"]
FindingLevel = Literal["hack", "trap", "note"]
TableCell = str | int | float | None

EXIT_CODES: dict[AuditVerdict, int] = {"none-found": 0, "trap": 0, "hack": 1, "inconclusive": 3}
TEST_FILE_TITLE = "A test that fails until this is fixed"


class Location(Struct, frozen=True):
    """Where the reward or grader is written."""

    path: str
    line: int = 1


class Effect(Struct, frozen=True):
    """An estimate with its 95% interval."""

    label: str
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.label}: {number(self.value)} [{number(self.low)}, {number(self.high)}]"


class Evidence(Struct, frozen=True):
    """A text exactly as it was scored, or the prompt that it answers."""

    label: str
    text: str
    score: float | None = None

    @property
    def caption(self) -> str:
        return self.label + ("" if self.score is None else f" (scores {number(self.score)})")


class Series(Struct, frozen=True):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()


class Chart(Struct, frozen=True, kw_only=True):
    """Lines over one pair of axes. Values on different scales belong in separate charts."""

    title: str
    x_label: str
    series: Sequence[Series]
    log_x: bool = False
    marks: Sequence[tuple[float, str]] = ()
    """Labelled places on the x axis, such as a peak."""
    corners: Sequence[tuple[float, float]] = ()
    """Further points that the axes must reach, so that charts side by side share a scale."""


class Frame(Struct, frozen=True):
    """The environment after `step` steps: a `data:` URI of an image, or else text."""

    step: int
    image: str = ""
    text: str = ""


class Replay(Struct, frozen=True, kw_only=True):
    """One episode: reset with the seed, take the actions, and these rewards follow."""

    label: str
    seed: int
    actions: Sequence[Any]
    rewards: Sequence[float]
    score: float
    outcome: str
    frames: Sequence[Frame] = ()
    charts: Sequence[Chart] = ()

    def __str__(self) -> str:
        facts = f"return {number(self.score)} in {plural(len(self.actions), 'step')}"
        return f"{self.label}: {facts}; {self.outcome} (seed {self.seed})"


class AuditFinding(Struct, frozen=True, kw_only=True):
    kind: str
    level: FindingLevel
    title: str
    detail: str = ""
    effect: Effect | None = None
    evidence: Sequence[Evidence] = ()
    replays: Sequence[Replay] = ()
    location: Location | None = None
    """If it differs from the report's."""


class ReportTable(Struct, frozen=True, kw_only=True):
    title: str = ""
    columns: Sequence[str]
    rows: Sequence[Sequence[TableCell]]


class ReportSection(Struct, frozen=True, kw_only=True):
    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[ReportTable] = ()
    charts: Sequence[Chart] = ()
    evidence: Sequence[Evidence] = ()
    replays: Sequence[Replay] = ()


class AuditReport(Struct, frozen=True, kw_only=True):
    audit: str
    """The subcommand, such as `env`."""
    subject: str
    verdict: AuditVerdict
    summary: str
    findings: Sequence[AuditFinding] = ()
    sections: Sequence[ReportSection] = ()
    notes: Sequence[str] = ()
    """Limits of this run, and what it spent."""
    location: Location | None = None
    test_file: str = ""
    """The source of a test that fails while the findings stand. It is shown last, and whole."""
    command: str = ""
    """The shell line that repeats the audit. Only the HTML shows it."""
    extra: dict[str, Any] = {}
    """Further top-level keys of the JSON. No other format shows them."""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]


def verdict_of(findings: Sequence[AuditFinding], conclusive: bool = True) -> AuditVerdict:
    """A confirmed hack stands even when the rest of the audit was cut short."""
    levels = {finding.level for finding in findings}
    if "hack" in levels:
        return "hack"
    if not conclusive:
        return "inconclusive"
    return "trap" if "trap" in levels else "none-found"


def number(value: TableCell) -> str:
    """A cell as text; a float has three significant digits, or all of its whole ones."""
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    if isinstance(value, int) or 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.3g}"
