"""A merge request on GitLab, hosted or self-managed."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from msgspec import Struct

from moot.forges.api import Api
from moot.forges.model import Comment, Draft, ForgeError


class _Refs(Struct):
    base_sha: str
    start_sha: str
    head_sha: str


class _Merge(Struct):
    diff_refs: _Refs | None = None


class _User(Struct):
    id: int


class _Note(Struct):
    id: int
    author: _User
    body: str
    type: str | None = None


class _Discussion(Struct):
    id: str
    notes: list[_Note]


class GitLab:
    def __init__(self, api: Api, number: int) -> None:
        self.api = api
        project = quote(api.project.path, safe="")
        self.merge = f"{api.project.api}/projects/{project}/merge_requests/{number}"

    def commits(self) -> tuple[str, str]:
        refs = self._refs()
        return refs.start_sha, refs.head_sha

    def _refs(self) -> _Refs:
        if refs := self.api.get(self.merge, _Merge).diff_refs:
            return refs
        raise ForgeError("GitLab hasn't prepared this merge request's diff; try again in a moment")

    def own_comments(self) -> list[Comment]:
        me = self.api.get(f"{self.api.project.api}/user", _User)
        return [
            Comment(note.id, note.body, note.type == "DiffNote", discussion.id)
            for discussion in self.api.pages(f"{self.merge}/discussions", list[_Discussion])
            for note in discussion.notes[:1]
            if note.author == me
        ]

    def add(self, body: str) -> None:
        self.api.send("POST", f"{self.merge}/notes", body=body)

    def add_inline(self, drafts: Sequence[Draft], head: str) -> Iterator[Draft]:
        refs = self._refs()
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
