import time

import pytest

from moot.forges import ForgeError
from moot.forges.api import Api
from moot.forges.model import Project
from support.server import Response


@pytest.fixture
def answering(serve):
    """`answering(responses)` gives an Api and its server, which then answers with []."""

    def start(*responses, token="s3cret"):
        waiting = list(responses)
        server = serve(lambda request: waiting.pop(0) if waiting else [])
        return Api(Project("GitHub", server.url, "a/b", ("TOKEN",)), {"TOKEN": token}), server

    return start


def exhausted(seconds):
    reset = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time() + seconds)}
    return Response({}, 403, reset)


def test_rate_limits_are_waited_out(answering, waits):
    secondary = Response({"message": "You have exceeded a secondary rate limit"}, 403)
    api, server = answering(Response({}, 429, {"Retry-After": 7}), exhausted(20), secondary)
    api.send("POST", server.url, body="x")
    assert waits == pytest.approx([7, 20, 60], abs=3)


def test_a_long_rate_limit_is_reported_at_once(answering, waits):
    api, server = answering(exhausted(3000))
    with pytest.raises(ForgeError, match=r"try again in \d{4} s"):
        api.send("GET", server.url)
    assert waits == []


def test_an_outage_is_retried_but_not_for_ever(answering, waits):
    api, server = answering(*[Response(b"", 503)] * 9)
    with pytest.raises(ForgeError, match="503"):
        api.send("PATCH", server.url, body="x")
    assert waits == [1, 2, 4]


def test_neither_a_redirect_nor_a_link_takes_the_token_elsewhere(answering, serve):
    other = serve(lambda request: Response([1], 200, {"Link": f'<{other.url}>; rel="next"'}))
    api, server = answering(Response(b"", 307, {"Location": other.url}))
    assert list(api.pages(server.url, list[int])) == [1]
    assert ["authorization" in it.headers for it in other.received] == [False]
    assert server.received[-1].path.endswith("page=2")


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response(b"", 301, {"Location": "/moved"}), "use its new address"),
        (Response({"message": "s3cret has expired"}, 401), r"\*\*\* has expired.*renew"),
        (Response(b"<html>Sign in</html>"), "odd reply"),
    ],
)
def test_errors_name_their_cause(answering, response, message):
    api, server = answering(response)
    with pytest.raises(ForgeError, match=message):
        api.decode(api.send("POST", server.url, body="x"), list[int])


def test_a_mangled_token_is_not_printed(answering):
    with pytest.raises(
        ForgeError, match=r"^TOKEN holds characters that no token has; set it again$"
    ):
        answering(token="s3\ncret")
