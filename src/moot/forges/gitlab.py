"""A merge request on GitLab, hosted or self-managed."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from msgspec import Struct

from moot.forges.api import Api
from moot.forges.model import Account, Comment, CommentDraft, ForgeError, PullRequest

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


class GitLab:
    def __init__(self, api: Api, number: int) -> None:
        self.api, self.number = api, number
        self.project = f"{api.project.api}/projects/{quote(api.project.path, safe='')}"
        self.merge = f"{self.project}/merge_requests/{number}"

    def pull_request(self) -> PullRequest:
        refs, target = self._refs()
        project = self.api.project
        return PullRequest(project, self.number, refs.start_sha, refs.head_sha, target=target)

    def _refs(self) -> tuple[_Refs, str]:
        merge = self.api.get(self.merge, _Merge)
        if merge.diff_refs:
            return merge.diff_refs, merge.target_branch
        raise ForgeError("GitLab hasn't prepared this merge request's diff; try again in a moment")

    def comments(self) -> list[Comment]:
        me = self.api.get(f"{self.api.project.api}/user", _User)
        return [
            Comment(
                id=note.id,
                body=note.body,
                author=Account(note.author.id, note.author.username),
                own=note.author.id == me.id,
                inline=discussion.notes[0].type == "DiffNote",
                reply_to=discussion.notes[0].id if index else None,
                thread=discussion.id,
            )
            for discussion in self.api.pages(f"{self.merge}/discussions", list[_Discussion])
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

    def add_inline(self, drafts: Sequence[CommentDraft], head: str) -> Iterator[CommentDraft]:
        refs, _ = self._refs()
        for draft in drafts:
            # An added line has only a new number, a removed one an old, and context both.
            numbers = {"old_line": draft.lines[-1].old, "new_line": draft.lines[-1].new}
            position = {
                "position_type": "text",
                "base_sha": refs.base_sha,
                "start_sha": refs.start_sha,
                "head_sha": head,
                "old_path": draft.old_path,
                "new_path": draft.path,
                **{name: number for name, number in numbers.items() if number},
            }
            url = f"{self.merge}/discussions"
            try:
                self.api.send("POST", url, body=draft.body, position=position)
            except ForgeError as error:
                if error.status != 400:
                    raise
            else:
                yield draft

    def edit(self, comment: Comment, body: str) -> None:
        self.api.send("PUT", f"{self.merge}/notes/{comment.id}", body=body)

    def resolve(self, comment: Comment, resolved: bool) -> None:
        self.api.send("PUT", f"{self.merge}/discussions/{comment.thread}", resolved=resolved)

    def suggestion_language(self, line_count: int) -> str:
        return f"suggestion:-{line_count - 1}+0"
