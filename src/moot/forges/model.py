"""What posting needs from a forge. GitLab's merge requests are pull requests here too."""

from collections.abc import Iterator, Sequence
from typing import Literal, Protocol

from msgspec import Struct

from moot.errors import UsageError
from moot.findings import Line


class ForgeError(UsageError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """Of the HTTP response, if there was one."""


class Project(Struct, frozen=True):
    forge: Literal["GitHub", "GitLab"]
    api: str
    path: str
    token_names: tuple[str, ...]
    """The variables whose token is meant for this host, in order of preference."""


class PullRequest(Struct, frozen=True):
    project: Project
    number: int
    base: str
    """Once found, the merge base: what the forge's own diff starts from."""
    head: str
    fork: bool = False
    """Whether CI runs it as a fork's, with no keys. Never so for one that is named by number."""

    @property
    def description(self) -> str:
        name = "pull request #" if self.project.forge == "GitHub" else "merge request !"
        return f"{name}{self.number} at {self.head[:8]}"


class Comment(Struct, frozen=True):
    id: int
    body: str
    inline: bool = False
    thread: str = ""
    """Its discussion's id, on GitLab."""


class Draft(Struct, frozen=True):
    """An inline comment to post."""

    issue_id: str
    path: str
    old_path: str
    lines: tuple[Line, ...]
    """Several only for a suggestion, and then all on the new side."""
    body: str


class Forge(Protocol):
    """One pull request."""

    def commits(self) -> tuple[str, str]:
        """The base and the head, as they are now."""

    def own_comments(self) -> list[Comment]:
        """Those by the token's own account that aren't replies, oldest first."""

    def add(self, body: str) -> None: ...

    def add_inline(self, drafts: Sequence[Draft], head: str) -> Iterator[Draft]:
        """Yields each draft once it is posted, and passes over those whose place is refused."""

    def edit(self, comment: Comment, body: str) -> None: ...

    def resolve(self, comment: Comment, resolved: bool) -> None: ...

    def suggestion_language(self, line_count: int) -> str:
        """The fence's tag for a block that replaces this many lines, up to the comment's."""
