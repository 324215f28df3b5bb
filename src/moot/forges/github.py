"""A pull request on GitHub or GitHub Enterprise."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from msgspec import UNSET, DecodeError, Struct, UnsetType, json

from moot.forges import github_graphql as graphql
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


class _Repository(Struct):
    full_name: str


class _User(Struct, frozen=True):
    login: str = "ghost"
    id: int = 0
    type: str = "User"


class _Commit(Struct):
    sha: str
    ref: str = ""
    repo: _Repository | UnsetType | None = UNSET
    """None once a fork is deleted."""


class IssueRef(Struct):
    number: int


class _Pull(IssueRef):
    base: _Commit
    head: _Commit

    def of(self, project: Project, fork: bool = False) -> PullRequest:
        return PullRequest(project, self.number, self.base.sha, self.head.sha, fork, self.base.ref)


class _Comment(Struct):
    id: int
    user: _User | None
    node_id: str = ""
    body: str = ""
    in_reply_to_id: int | None = None
    performed_via_github_app: Any = None

    @property
    def author(self) -> Account:
        user = self.user or _User()
        # An app, such as a coding agent, can also write in a person's name.
        by_app = user.login.endswith("[bot]") or self.performed_via_github_app is not None
        return Account(user.id, user.login, bot=by_app or user.type != "User" or not self.user)


class _Access(Struct):
    permission: str
    """The base role: `maintain` comes as `write`, and `triage` as `read`."""


class WorkflowEvent(Struct):
    """What started a workflow. With a comment, `issue` may be a pull request."""

    pull_request: _Pull | None = None
    issue: IssueRef | None = None
    comment: _Comment | None = None


def workflow_event(environ: Mapping[str, str]) -> WorkflowEvent:
    path = environ.get("GITHUB_EVENT_PATH")
    try:
        return json.decode(Path(path).read_bytes(), type=WorkflowEvent) if path else WorkflowEvent()
    except (OSError, DecodeError) as error:
        raise ForgeError(f"can't read GITHUB_EVENT_PATH ({error}); mend or unset it") from error


def in_ci(project: Project, environ: Mapping[str, str]) -> PullRequest | None:
    """The pull request that started this workflow."""
    if not (pull := workflow_event(environ).pull_request):
        return None
    fork = pull.head.repo not in (UNSET, _Repository(project.path))
    # This event hands the secrets even to a fork. Otherwise, Dependabot is denied them too.
    if environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        return pull.of(project)
    return pull.of(project, fork or environ.get("GITHUB_ACTOR") == "dependabot[bot]")


class GitHub:
    def __init__(self, api: "Api", number: int) -> None:
        self.api, self.number = api, number
        self.repository = f"{api.project.api}/repos/{api.project.path}"
        self.pull = f"{self.repository}/pulls/{number}"
        self.conversation = f"{self.repository}/issues/{number}/comments"
        self._head = ""

    def pull_request(self) -> PullRequest:
        pull = self.api.get(self.pull, _Pull)
        self._head = pull.head.sha
        return pull.of(self.api.project)

    def comments(self) -> list[Comment]:
        return [
            Comment(
                id=it.id,
                body=it.body,
                author=it.author,
                own=it.author.name == self._login,
                inline=inline,
                reply_to=it.in_reply_to_id,
                thread=it.node_id,
            )
            for url, inline in ((self.conversation, False), (f"{self.pull}/comments", True))
            for it in self.api.pages(url, list[_Comment])
        ]

    @cached_property
    def _login(self) -> str:
        with tolerating(403):
            return self.api.get(f"{self.api.project.api}/user", _User).login
        # An app's token, such as a workflow's, may only ask GraphQL who it is.
        return f"{graphql.viewer(self.api).removesuffix('[bot]')}[bot]"

    def may_dismiss(self, account: Account) -> bool:
        url = f"{self.repository}/collaborators/{quote(account.name, safe='')}/permission"
        access = None if account.bot else self.api.find(url, _Access)
        return access is not None and access.permission in ("write", "admin")

    def add(self, body: str) -> None:
        self.api.send("POST", self.conversation, body=body)

    def add_inline(self, drafts: Sequence[CommentDraft]) -> Iterator[CommentDraft]:
        post = partial(self.api.send, "POST", commit_id=self._head)
        # One review is one notification, but one bad line refuses all of it.
        with tolerating(422):
            body, comments = "moot's summary comment has the verdict.", list(map(_fields, drafts))
            post(f"{self.pull}/reviews", event="COMMENT", body=body, comments=comments)
            yield from drafts
            return
        for draft in drafts:
            with tolerating(422):
                post(f"{self.pull}/comments", **_fields(draft))
                yield draft

    def edit(self, comment: Comment, body: str) -> None:
        kind = "pulls" if comment.inline else "issues"
        self.api.send("PATCH", f"{self.repository}/{kind}/comments/{comment.id}", body=body)

    def resolve(self, comment: Comment, resolved: bool) -> None:
        if thread := self._threads.get(comment.thread):
            graphql.resolve(self.api, thread, resolved)

    @cached_property
    def _threads(self) -> dict[str, str]:
        return graphql.threads(self.api, self.number)

    def suggestion_language(self, line_count: int) -> str:
        return "suggestion"


def _fields(draft: CommentDraft) -> dict[str, object]:
    first, last = draft.lines[0], draft.lines[-1]
    side = "RIGHT" if last.new else "LEFT"
    start = {"start_line": first.new, "start_side": side} if first != last else {}
    end = {"line": last.new or last.old, "side": side}
    return {"path": draft.path, "body": draft.body, **start, **end}
