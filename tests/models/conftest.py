import pytest

from moot.models import retry
from support.dialects import DIALECTS
from support.models import seat
from support.programs import programs  # noqa: F401


@pytest.fixture
def seated(serve, monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)

    def make(script, dialect="chat", **settings):
        server = serve(script)
        return seat(**DIALECTS[dialect] | settings, base_url=server.url), server.received

    return make
