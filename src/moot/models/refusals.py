"""What a server won't take, learned from its errors, so that the seat can do without it."""

import re
from collections.abc import Iterable, Set

from moot.models.base import HttpError
from moot.models.dialects import Call

LEAST_OUTPUT_TOKENS = 2_000
# How servers speak of a feature, where not only by its name.
_ALSO_CALLED = {
    "stream_options": r"include_usage",
    "include": r"encrypted.content",
    "schema": r"response.?(format|mime)|json.?schema|output.(config|format)|text\.format"
    r"|structured.out|JSON mode",
    "tool_choice": r"tool.?(choice|config)",
    "stream": r"streaming|streamGenerateContent",
    "tools": r"\btool(_calls?|_use)?\b|\bfunctions?\b|function.?(call|declaration)",
}
# Given up in this order when an error names nothing.
_SUSPECTS = ({"stream", "stream_options", "cache_control", "prompt_cache_key"}, {"tools"})
_UNABLE = r"(?i)support|requires|implement|pars(e|ing)|unknown|unrecognized"
_LIMIT = r"max_?(completion|output|new)?_?tokens|(in|for) the (completion|output)|tokens per min"
_TOO_MUCH = r"too (large|high|big)|at most|less than|maximum|range|exceed|afford|\d > \d|<="


def blames_limit(error: HttpError) -> bool:
    """Whether the server takes the limit on the reply, but not so high a one."""
    return all(re.search(sign, str(error), re.IGNORECASE) for sign in (_LIMIT, _TOO_MUCH))


def named(error: HttpError, features: Iterable[str]) -> str | None:
    """The first of the features that the error speaks of."""
    for feature in features:
        signs = [rf"\b{re.escape(feature)}\b", *filter(None, [_ALSO_CALLED.get(feature)])]
        if re.search("|".join(signs), str(error), re.IGNORECASE):
            return feature
    return None


class Refusals:
    def __init__(self, lacks: Iterable[str], limit: int, may_lower: bool) -> None:
        self.features = frozenset(lacks)
        self.limit = limit
        """On the tokens of a reply."""
        self._may_lower = may_lower

    def learn(self, error: HttpError, call: Call, limit: int, explained: bool) -> bool:
        """Whether there is a plainer way to make this call, which had this limit.

        An error that is `explained` otherwise counts only if it blames the limit.
        """
        if blames_limit(error) and error.status in (400, 402, 413, 422):
            if not self._may_lower or limit // 2 < LEAST_OUTPUT_TOKENS:
                return False
            self.limit = min(self.limit, limit // 2)
            return True
        # OpenRouter refuses tools with a 404, and llama.cpp with a 500.
        refused = error.status in (400, 404, 422) and not error.retry
        if explained or not (refused or (error.status >= 500 and re.search(_UNABLE, str(error)))):
            return False
        dropped: Set[str] = set(filter(None, [named(error, call.optional)]))
        if not dropped and error.status in (400, 422):
            dropped = next(filter(None, (group & {*call.optional} for group in _SUSPECTS)), set())
        self.features |= dropped
        return bool(dropped)
