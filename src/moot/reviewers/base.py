"""What a reviewer gives back, and the names that a plug-in imports."""

from msgspec import Struct

from moot.findings import Finding, Proof
from moot.models.base import Answer, Request, SeatError, Seating, Usage

__all__ = ["Answer", "Request", "Review", "SeatError", "Seating", "Usage"]


class Review(Struct, frozen=True):
    """What one reviewer made of a change."""

    findings: tuple[Finding, ...] = ()
    cleared: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """For the report: what it didn't read, or saw and doesn't count as a finding."""
    proofs: tuple[Proof, ...] = ()
    """Scripts that a built-in reviewer ran itself, for the findings that carry them."""
    old_tests: dict[str, Proof] = {}
    """By the path of a test file that the change edits: its old tests, failing on the new code."""
