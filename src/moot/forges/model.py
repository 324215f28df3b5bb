"""What moot needs from a forge. GitLab's merge requests are pull requests here too."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, Protocol

from msgspec import Struct

from moot.errors import UsageError
from moot.findings import Line


class ForgeError(UsageError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """Of the HTTP response, if there was one."""


@contextmanager
def tolerating(status: int) -> Iterator[None]:
    """Leave the block, with no error, if the forge answers with this status."""
    try:
        yield
    except ForgeError as error:
        if error.status != status:
            raise


class Project(Struct, frozen=True):
    forge: Literal["GitHub", "GitLab"]
    api: str
    path: str
    token_names: tuple[str, ...]
    """The variables whose token is meant for this host, in order of preference."""

    def token(self, environ: Mapping[str, str]) -> tuple[str, str]:
        """The variable's name and its value, which is empty if none is set."""
        tokens = ((name, environ.get(name, "").strip()) for name in self.token_names)
        return next((it for it in tokens if it[1]), (self.token_names[0], ""))


class PullRequest(Struct, frozen=True):
    project: Project
    number: int
    base: str
    """Once found, the merge base: what the forge's own diff starts from."""
    head: str
    fork: bool = False
    """Whether CI runs it as a fork's, with no keys. Never so for one that is named by number."""
    target: str = ""
    """The name of the branch that it is to be merged into."""
    main: str = ""
    """Once found, that branch's tip, from which the rules come."""

    @property
    def ref(self) -> str:
        """The forge's name for its head, under which the local history keeps its issues."""
        folder = "pull" if self.project.forge == "GitHub" else "merge-requests"
        return f"refs/{folder}/{self.number}/head"

    @property
    def description(self) -> str:
        name = "pull request #" if self.project.forge == "GitHub" else "merge request !"
        return f"{name}{self.number} at {self.head[:8]}"


class Account(Struct, frozen=True):
    id: int
    name: str
    bot: bool = False
    """False also where a comment doesn't tell, as on GitLab."""


class Comment(Struct, frozen=True, kw_only=True):
    id: int
    body: str
    author: Account
    own: bool
    """Whether the token's account wrote it."""
    inline: bool = False
    reply_to: int | None = None
    """The id of its thread's first comment, unless it is that."""
    thread: str = ""
    """What finds its thread: the discussion's id on GitLab, its own node's on GitHub."""

    @property
    def name(self) -> str:
        """GitHub numbers inline comments apart from the others."""
        return f"{'i' if self.inline else 'c'}{self.id}"


class CommentDraft(Struct, frozen=True):
    """An inline comment to post."""

    issue_id: str
    path: str
    old_path: str
    lines: tuple[Line, ...]
    """Several only for a suggestion, and then all on the new side."""
    body: str


class Forge(Protocol):
    """One pull request."""

    def pull_request(self) -> PullRequest:
        """As it is now."""

    def comments(self) -> list[Comment]:
        """Everyone's, oldest first."""

    def may_dismiss(self, account: Account) -> bool:
        """Whether it is a person's, with write access to the repository."""

    def add(self, body: str) -> None: ...

    def add_inline(self, drafts: Sequence[CommentDraft]) -> Iterator[CommentDraft]:
        """Post on the diff that `pull_request` last gave.

        Yields each draft once it is posted, and passes over those whose place is refused.
        """

    def edit(self, comment: Comment, body: str) -> None: ...

    def resolve(self, comment: Comment, resolved: bool) -> None: ...

    def suggestion_language(self, line_count: int) -> str:
        """The fence's tag for a block that replaces this many lines, up to the comment's."""
