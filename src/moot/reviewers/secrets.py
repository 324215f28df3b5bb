"""The `secrets` reviewer."""

from moot.change.model import Change
from moot.reviewers.base import Review
from moot.secrets import find_secrets


def review(change: Change) -> Review:
    """The only reviewer that is given the change unmasked."""
    return Review(tuple(find_secrets(change)))
