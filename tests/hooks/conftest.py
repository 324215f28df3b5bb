import pytest

from support.hooks import add_remote


@pytest.fixture
def pushed(repo):
    """A repository whose main has one commit, which its `origin` has too."""
    return add_remote(repo)
