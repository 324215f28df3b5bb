"""A merge request on GitLab, hosted or self-managed."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import asdict

from moot.forges.model import (
    Account,
    Comment,
    CommentDraft,
    ForgeError,
    Project,
    PullRequest,
    tolerating,
)

if TYPE_CHECKING:
    from moot.forges.api import Api

_DEVELOPER = 30
"""The least role that may push."""


class _Refs(Struct):
    base_sha: str
    start_sha: str
    head_sha: str


class _Merge(Struct):
    diff_refs: _Refs | None = None
    target_branch: str = ""


class _User(Struct):
    id: int
    username: str = ""
    bot: bool = False
    """Only in the reply about one user."""


class _Member(Struct):
    access_level: int
    state: str = "active"


class _Note(Struct):
    id: int
    author: _User
    body: str
    type: str | None = None
    system: bool = False


class _Discussion(Struct):
    id: str
    notes: list[_Note]


def in_ci(project: Project, environ: Mapping[str, str]) -> PullRequest | None:
    """The merge request that started this pipeline."""

    def given(name: str) -> str:
        return environ.get(f"CI_MERGE_REQUEST_{name}", "")

    if not given("IID").isdecimal():
        return None
    # Only a merged results pipeline names the branches' commits; its own commit is their merge.
    base = given("TARGET_BRANCH_SHA") or given("DIFF_BASE_SHA")
    head = given("SOURCE_BRANCH_SHA") or environ.get("CI_COMMIT_SHA", "")
    fork = given("SOURCE_PROJECT_ID") not in ("", project.path)
    # In a fork's own pipeline, the remote's branch of that name is the fork's.
    in_fork = environ.get("CI_PROJECT_ID", project.path) != project.path
    target = "" if in_fork else given("TARGET_BRANCH_NAME")
    return PullRequest(project, int(given("IID")), base, head, fork, target)


class GitLab:
    def __init__(self, api: "Api", number: int) -> None:
        self.api, self.number = api, number
        self.project = f"{api.project.api}/projects/{quote(api.project.path, safe='')}"
        self.merge = f"{self.project}/merge_requests/{number}"
        self.discussions = f"{self.merge}/discussions"
        self._refs = _Refs("", "", "")

    def pull_request(self) -> PullRequest:
        merge = self.api.get(self.merge, _Merge)
        if not (refs := merge.diff_refs):
            raise ForgeError("GitLab hasn't prepared this merge request's diff; try again soon")
        self._refs = refs
        project, target = self.api.project, merge.target_branch
        return PullRequest(project, self.number, refs.start_sha, refs.head_sha, target=target)

    @cached_property
    def _me(self) -> _User:
        return self.api.get(f"{self.api.project.api}/user", _User)

    def comments(self) -> list[Comment]:
        return [
            Comment(
                id=note.id,
                body=note.body,
                author=Account(note.author.id, note.author.username),
                own=note.author.id == self._me.id,
                inline=discussion.notes[0].type == "DiffNote",
                reply_to=discussion.notes[0].id if index else None,
                thread=discussion.id,
            )
            for discussion in self.api.pages(self.discussions, list[_Discussion])
            for index, note in enumerate(discussion.notes)
            if not note.system
        ]

    def may_dismiss(self, account: Account) -> bool:
        # `all` includes those who are members through a group.
        member = self.api.find(f"{self.project}/members/all/{account.id}", _Member)
        if not (member and member.access_level >= _DEVELOPER and member.state == "active"):
            return False
        return not self.api.get(f"{self.api.project.api}/users/{account.id}", _User).bot

    def add(self, body: str) -> None:
        self.api.send("POST", f"{self.merge}/notes", body=body)

    def add_inline(self, drafts: Sequence[CommentDraft]) -> Iterator[CommentDraft]:
        # One by one, since GitLab lists threads in the order in which they arrive.
        for draft in drafts:
            # An added line has only a new number, a removed one an old, and context both.
            numbers = {"old_line": draft.lines[-1].old, "new_line": draft.lines[-1].new}
            position = {
                "position_type": "text",
                **asdict(self._refs),
                "old_path": draft.old_path,
                "new_path": draft.path,
                **{name: number for name, number in numbers.items() if number},
            }
            with tolerating(400):
                self.api.send("POST", self.discussions, body=draft.body, position=position)
                yield draft

    def edit(self, comment: Comment, body: str) -> None:
        self.api.send("PUT", f"{self.merge}/notes/{comment.id}", body=body)

    def resolve(self, comment: Comment, resolved: bool) -> None:
        self.api.send("PUT", f"{self.discussions}/{comment.thread}", resolved=resolved)

    def suggestion_language(self, line_count: int) -> str:
        return f"suggestion:-{line_count - 1}+0"
