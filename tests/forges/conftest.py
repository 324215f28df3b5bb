import time
from types import SimpleNamespace

import pytest

from moot.forges import api
from support.forges import GitHub, GitLab, Job


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that moot would have slept."""
    slept = []
    monkeypatch.setattr(api, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


@pytest.fixture(params=[GitHub, GitLab])
def job(request, tmp_path, serve, cli, monkeypatch):
    return Job(request.param, tmp_path, serve, cli, monkeypatch)


@pytest.fixture
def github(tmp_path, serve, cli, monkeypatch):
    return Job(GitHub, tmp_path, serve, cli, monkeypatch)


@pytest.fixture
def gitlab(tmp_path, serve, cli, monkeypatch):
    return Job(GitLab, tmp_path, serve, cli, monkeypatch)
