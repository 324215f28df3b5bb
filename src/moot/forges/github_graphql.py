"""What only GitHub's GraphQL API offers: an app's own name, and resolving threads."""

from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, TypeVar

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


class _Comments(Struct):
    nodes: list[_Node | None]


class _Thread(_Node):
    comments: _Comments


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None


class _Threads(Struct, rename="camel"):
    nodes: list[_Thread | None]
    page_info: _PageInfo


def viewer(api: "Api") -> str:
    return _ask(api, "{ viewer { login } }", "viewer.login", str)


def threads(api: "Api", number: int) -> dict[str, str]:
    """Each review thread's id, by its first comment's."""
    owner, _, name = api.project.path.partition("/")
    path, after = "repository.pullRequest.reviewThreads", None
    found: dict[str, str] = {}
    while True:
        page = _ask(
            api, _THREADS, path, _Threads, owner=owner, name=name, number=number, after=after
        )
        for thread in filter(None, page.nodes):
            found |= {first.id: thread.id for first in filter(None, thread.comments.nodes)}
        if not page.page_info.has_next_page:
            return found
        after = page.page_info.end_cursor


def resolve(api: "Api", thread: str, resolved: bool) -> None:
    mutation = "resolveReviewThread" if resolved else "unresolveReviewThread"
    _ask(api, _RESOLVE % mutation, f"{mutation}.thread.isResolved", bool, id=thread)


def _ask(api: "Api", query: str, path: str, shape: type[T], **variables: object) -> T:
    """The part of the answer at this dotted path."""
    url = f"{api.project.api.removesuffix('/v3')}/graphql"
    answer = api.decode(api.send("POST", url, query=query, variables=variables), _Answer)
    # A refusal comes with status 200.
    for error in answer.errors:
        if error.type == "FORBIDDEN":
            cure = "to resolve threads, the token needs `contents: write`"
            raise ForgeError(f"GitHub answered {error.message[:160]}; {cure}", 403)
        raise ForgeError(f"GitHub answered {error.message[:160]}; try again later")
    try:
        return msgspec.convert(reduce(getitem, path.split("."), answer.data), shape)
    except (KeyError, TypeError, ValueError) as cause:
        raise ForgeError(f"GitHub gave an odd reply about {path}; check the address") from cause
