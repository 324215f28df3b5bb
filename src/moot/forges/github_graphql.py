"""What only GitHub's GraphQL API offers: an app's own name, and resolving threads."""

from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from moot.forges.model import ForgeError

if TYPE_CHECKING:
    from moot.forges.api import Api

_THREADS = """
query ($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { id comments(first: 1) { nodes { id } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""
_RESOLVE = "mutation ($id: ID!) { %s(input: {threadId: $id}) { thread { isResolved } } }"

T = TypeVar("T")


class _Error(Struct):
    message: str
    type: str = ""


class _Answer(Struct):
    data: Any = None
    errors: list[_Error] = []


class _Node(Struct):
    id: str


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Page(Struct, Generic[T], rename="camel"):
    nodes: list[T | None]
    page_info: _PageInfo = msgspec.field(default_factory=_PageInfo)


class _Thread(_Node):
    comments: _Page[_Node]


class GraphQL:
    def __init__(self, api: "Api") -> None:
        self.api = api

    def viewer(self) -> str:
        return self._ask("{ viewer { login } }", {}, "viewer.login", str)

    def threads(self, number: int) -> dict[str, str]:
        """Each review thread's id, by its first comment's."""
        owner, _, name = self.api.project.path.partition("/")
        variables = {"owner": owner, "name": name, "number": number, "after": None}
        found: dict[str, str] = {}
        while True:
            path = "repository.pullRequest.reviewThreads"
            page = self._ask(_THREADS, variables, path, _Page[_Thread])
            for thread in filter(None, page.nodes):
                found |= {first.id: thread.id for first in filter(None, thread.comments.nodes)}
            if not page.page_info.has_next_page:
                return found
            variables["after"] = page.page_info.end_cursor

    def resolve(self, thread: str, resolved: bool) -> None:
        mutation = "resolveReviewThread" if resolved else "unresolveReviewThread"
        self._ask(_RESOLVE % mutation, {"id": thread}, f"{mutation}.thread.isResolved", bool)

    def _ask(self, query: str, variables: dict[str, Any], path: str, shape: type[T]) -> T:
        url = f"{self.api.project.api.removesuffix('/v3')}/graphql"
        response = self.api.send("POST", url, query=query, variables=variables)
        answer = self.api.decode(response, _Answer)
        # A refusal comes with status 200.
        for error in answer.errors:
            if error.type == "FORBIDDEN":
                cure = "to resolve threads, the token needs `contents: write`"
                raise ForgeError(f"GitHub answered {error.message[:160]}; {cure}", 403)
            raise ForgeError(f"GitHub answered {error.message[:160]}; try again later")
        try:
            value = answer.data
            for key in path.split("."):
                value = value[key]
            return msgspec.convert(value, shape)
        except (KeyError, TypeError, ValueError) as cause:
            raise ForgeError(f"GitHub gave an odd reply about {path}; check the address") from cause
