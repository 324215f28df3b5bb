"""A pull request on GitHub or GitHub Enterprise."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import UNSET, Struct, UnsetType

from moot.forges.api import Api
from moot.forges.model import Comment, Draft, ForgeError


class _Repository(Struct):
    full_name: str


class _User(Struct):
    login: str


class _Commit(Struct):
    sha: str
    repo: _Repository | UnsetType | None = UNSET
    """None once a fork is deleted."""


class Pull(Struct):
    """As in the API's reply, and in a workflow's event."""

    number: int
    base: _Commit
    head: _Commit


class _Comment(Struct):
    id: int
    user: _User | None
    body: str = ""
    in_reply_to_id: int | None = None


class _Viewer(Struct):
    viewer: _User


class _Answer(Struct):
    data: _Viewer


class GitHub:
    def __init__(self, api: Api, number: int) -> None:
        self.api = api
        self.repository = f"{api.project.api}/repos/{api.project.path}"
        self.pull = f"{self.repository}/pulls/{number}"
        self.conversation = f"{self.repository}/issues/{number}/comments"

    def commits(self) -> tuple[str, str]:
        pull = self.api.get(self.pull, Pull)
        return pull.base.sha, pull.head.sha

    def own_comments(self) -> list[Comment]:
        me = self._account()
        return [
            Comment(comment.id, comment.body, inline)
            for url, inline in ((self.conversation, False), (f"{self.pull}/comments", True))
            for comment in self.api.pages(url, list[_Comment])
            if comment.user == me and comment.in_reply_to_id is None
        ]

    def _account(self) -> _User:
        root = self.api.project.api
        try:
            return self.api.get(f"{root}/user", _User)
        except ForgeError as error:
            if error.status != 403:
                raise
        # An app's token, such as a workflow's, may only ask GraphQL who it is.
        url = f"{root.removesuffix('/v3')}/graphql"
        response = self.api.send("POST", url, query="{ viewer { login } }")
        login = self.api.decode(response, _Answer).data.viewer.login
        return _User(f"{login.removesuffix('[bot]')}[bot]")

    def add(self, body: str) -> None:
        self.api.send("POST", self.conversation, body=body)

    def add_inline(self, drafts: Sequence[Draft], head: str) -> Iterator[Draft]:
        # One review is one notification, but one bad line refuses all of it.
        body = "moot's summary comment has the verdict."
        review = {"event": "COMMENT", "body": body, "comments": list(map(_fields, drafts))}
        if self._accepts("reviews", head, review):
            yield from drafts
        else:
            yield from (it for it in drafts if self._accepts("comments", head, _fields(it)))

    def _accepts(self, kind: str, head: str, fields: Mapping[str, object]) -> bool:
        try:
            self.api.send("POST", f"{self.pull}/{kind}", commit_id=head, **fields)
        except ForgeError as error:
            if error.status != 422:
                raise
            return False
        return True

    def edit(self, comment: Comment, body: str) -> None:
        kind = "pulls" if comment.inline else "issues"
        self.api.send("PATCH", f"{self.repository}/{kind}/comments/{comment.id}", body=body)

    def resolve(self, comment: Comment, resolved: bool) -> None:
        """Left to people: on GitHub it takes a token that can also push."""

    def suggestion_language(self, line_count: int) -> str:
        return "suggestion"


def _fields(draft: Draft) -> dict[str, object]:
    first, last = draft.lines[0], draft.lines[-1]
    side = "RIGHT" if last.new else "LEFT"
    start = {"start_line": first.new, "start_side": side} if first != last else {}
    end = {"line": last.new or last.old, "side": side}
    return {"path": draft.path, "body": draft.body, **start, **end}
