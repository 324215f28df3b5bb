"""The shared vocabulary: reviewers report findings, and findings that agree form an issue."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import force_setattr


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        """For comparing severities; as strings they would sort by the alphabet."""
        return Severity._member_names_.index(self.name)


class Verdict(StrEnum):
    PASS = "pass"
    WARN = "warn"
    BLOCK = "block"
    INCOMPLETE = "incomplete"

    @property
    def exit_code(self) -> int:
        return {Verdict.BLOCK: 1, Verdict.INCOMPLETE: 3}.get(self, 0)


class Role(StrEnum):
    """Only models count towards quorum, and only a model's finding can be argued down."""

    MODEL = "model"
    COMMAND = "command"
    BUILTIN = "builtin"
    CHAIR = "chair"
    """A model that only joins duplicates."""
    CHECKER = "checker"
    """An idle model that only gave second opinions."""


class Agreement(StrEnum):
    CONSENSUS = "consensus"
    LONE = "lone"
    DISPUTED = "disputed"


class Stance(StrEnum):
    CONFIRM = "confirm"
    REFUTE = "refute"
    UNSURE = "unsure"


class Seat(Struct, frozen=True):
    """Who a reviewer is, as far as weighing its findings goes."""

    name: str
    family: str
    role: Role = Role.MODEL


class Script(Struct, frozen=True, kw_only=True):
    """A shell line, and a file to write before it runs."""

    command: str
    path: str | None = None
    text: str | None = None


class Run(Struct, frozen=True):
    """How a command ended on one side of a change."""

    exit: int | None
    """None if it was stopped at a limit, which the output then names."""
    output: str


class ProofStatus(StrEnum):
    REGRESSION = "regression"
    """It passes before the change and fails after it. Only this counts as proved."""
    FAILURE = "failure"
    """It fails on both sides, as a script for new code does."""
    UNPROVED = "unproved"


class Proof(Script, frozen=True, kw_only=True):
    """A script that moot itself ran on both sides."""

    status: ProofStatus
    old: Run
    new: Run
    note: str = ""
    """Why it proves nothing, if the two runs don't show that."""
    summary: str = ""
    """In the second reader's words: what used to happen, and what happens now."""
    reader: str | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """One reviewer's claim, in its own words. A `cleared` entry has the same shape."""

    reviewer: str
    title: str
    detail: str = ""
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    severity: Severity = Severity.MEDIUM
    fix: str | None = None
    """Code to put in place of the quoted lines."""
    rule: str | None = None
    """A built-in check's or a linter's stable rule id."""
    removed: bool = False
    """Whether `line` counts in the old file, because the change deletes the code."""
    fingerprint: str = ""
    """Tells apart a built-in's findings whose masked code is the same; part of the id."""
    anchor: str = ""
    """Stands for the code in the id, where the masked change doesn't show it as it was written."""
    proof: Script | None = None
    """What the reviewer says will pass before the change and fail after it."""

    def __post_init__(self) -> None:
        # Callers of moot.merge pass plain strings, and None for what they don't know.
        force_setattr(self, "severity", Severity((self.severity or "medium").lower()))
        force_setattr(self, "detail", self.detail or "")


class Ruling(Struct, frozen=True):
    """A seat's answer when shown another's bare claim. It is never a vote."""

    reviewer: str
    stance: Stance
    reason: str = ""
    severity: Severity | None = None
    """Asked for only where the claim came with no rating that moot could read."""


class LookUp(Struct, frozen=True):
    """A seat's call of a tool."""

    tool: str
    subject: str
    """Its arguments in short, such as `src/app.py:10-40`."""
    failed: bool = False


class Dismissal(Struct, frozen=True, kw_only=True):
    """A person's decision that an issue is intended or false."""

    id: str
    why: str
    path: str | None = None
    title: str = ""
    detail: str = ""
    """With the title, tells the dismissed claim from another on the same line."""
    rule: str | None = None
    lines: int = 1
    """How many lines of code the id stands for."""
    severity: Severity | None = None
    """As it was rated when it was dismissed, if that was recorded."""
    accepted: bool = True
    """False while it is a waiver that the change under review adds for itself."""


class Line(Struct, frozen=True, array_like=True, gc=False):
    """A line of a diff, with its number on each side where it exists, and no line ending."""

    old: int | None
    new: int | None
    text: str

    @property
    def mark(self) -> str:
        return "+" if self.old is None else "-" if self.new is None else " "


class Issue(Struct, frozen=True, kw_only=True):
    """The findings that report one defect. The first is the one shown."""

    id: str
    status: Agreement
    severity: Severity
    grounded: bool
    path: str | None
    line: int | None
    """In the new file; for removed code, where it stood."""
    title: str
    findings: tuple[Finding, ...]
    reviewers: tuple[str, ...]
    """Who found it independently: the votes."""
    families: tuple[str, ...]
    recommended: bool
    blocking: bool
    code: tuple[Line, ...] = ()
    """The lines of the change that the issue is about."""
    cleared: tuple[Finding, ...] = ()
    """Other reviewers' reasons for judging the same thing sound."""
    rulings: tuple[Ruling, ...] = ()
    dismissal: Dismissal | None = None
    proof: Proof | None = None
    seen_before: bool = False
    """Whether an earlier review of this branch or pull request reported it."""
    cause: str | None = None
    """The id of a better-ranked issue that is proved on the same lines, or by the same script."""
    fix_trial: str | None = None
    """What happened when `moot fix` tried the suggested fix in the sandbox."""

    @property
    def proved(self) -> bool:
        return self.proof is not None and self.proof.status is ProofStatus.REGRESSION

    @property
    def dismissed(self) -> bool:
        return self.dismissal is not None and self.dismissal.accepted

    @property
    def place(self) -> str:
        """`path:line`, or as much of it as is known."""
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or ""
