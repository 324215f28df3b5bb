"""Opens a pull request on its forge."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from moot.forges.api import Api
from moot.forges.github import GitHub
from moot.forges.gitlab import GitLab
from moot.forges.model import Forge, Project


@contextmanager
def connect(project: Project, number: int, environ: Mapping[str, str]) -> Iterator[Forge]:
    api = Api(project, environ)
    with api.client:
        yield GitHub(api, number) if project.forge == "GitHub" else GitLab(api, number)
