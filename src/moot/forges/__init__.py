"""GitHub and GitLab: find a pull request's commits, and post a review on it."""

from moot.forges.find import find_pull_request
from moot.forges.model import ForgeError, PullRequest
from moot.forges.publish import post

__all__ = ["ForgeError", "PullRequest", "find_pull_request", "post"]
