"""GitHub and GitLab: find a pull request's commits and open issues, and post a review on it."""

from moot.forges.find import change_of, find_pull_request
from moot.forges.ledger import ForgeLedger
from moot.forges.model import ForgeError, PullRequest
from moot.forges.publish import post

__all__ = ["ForgeError", "ForgeLedger", "PullRequest", "change_of", "find_pull_request", "post"]
