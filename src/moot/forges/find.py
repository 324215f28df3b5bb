"""Which pull request is meant, by CI's variables or by the git remote, and its commits."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from msgspec.structs import replace

from moot.change.branches import commits_between
from moot.change.git import Repository
from moot.change.load import load_between
from moot.change.model import Change
from moot.errors import UsageError
from moot.forges import github, gitlab
from moot.forges.model import Forge, ForgeError, Project, PullRequest

_GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")
_GITLAB_TOKENS = ("GITLAB_TOKEN",)
# scheme://user@host:port/path, or scp's user@host:path
_REMOTE_URL = r"(?:\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):(?!//))(.+)"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")


def connect(project: Project, number: int, environ: Mapping[str, str]) -> Forge:
    # Its HTTP client is slow to import, and many runs in CI have no pull request or no token.
    from moot.forges.api import Api

    kind = github.GitHub if project.forge == "GitHub" else gitlab.GitLab
    return kind(Api(project, environ), number)


def find_pull_request(
    repository: Repository, number: int | None, environ: Mapping[str, str]
) -> PullRequest | None:
    """The numbered pull request or else this CI run's, with its commits fetched."""
    project = ci_project(environ)
    # A CI run keeps to the commit that started it: a label approves that one and no later.
    in_ci = github.in_ci if project and project.forge == "GitHub" else gitlab.in_ci
    found = in_ci(project, environ) if project else None
    if number is not None and (found is None or found.number != number):
        if project is None:
            url = repository.git("config", "--get", f"remote.{_remote(repository)}.url")
            project = remote_project(url.decode().strip(), environ)
        found = connect(project, number, environ).pull_request()
    if found is None:
        return None
    _fetch(repository, found)
    base = repository.git("merge-base", found.base, found.head, ok=1).decode().strip()
    if not base:
        raise ForgeError(f"{found.description} shares no history with its base; rebase it")
    return replace(found, base=base, main=_target_tip(repository, found))


def change_of(repository: Repository, pull: PullRequest) -> Change:
    """All of a pull request that has been found, under its target branch's rules."""
    return load_between(
        repository,
        pull.base,
        pull.head,
        pull.description,
        main=pull.main,
        branch=pull.ref,
        commits=commits_between(repository, [pull.base], pull.head),
        whole=True,
    )


def ci_project(environ: Mapping[str, str]) -> Project | None:
    if path := environ.get("GITHUB_REPOSITORY"):
        api = environ.get("GITHUB_API_URL") or "https://api.github.com"
        return Project("GitHub", api.rstrip("/"), path, _GITHUB_TOKENS)
    # In a fork's pipeline, the merge request belongs to another project than the job.
    path = environ.get("CI_MERGE_REQUEST_PROJECT_ID") or environ.get("CI_PROJECT_ID")
    if path and (api := environ.get("CI_API_V4_URL", "")):
        return Project("GitLab", api.rstrip("/"), path, _GITLAB_TOKENS)
    return None


def _remote(repository: Repository) -> str:
    """In a clone of a fork, pull requests live on `upstream`."""
    names = repository.git("remote").decode().split()
    if not names:
        raise ForgeError("this repository has no remote; add one with `git remote add origin URL`")
    return next((name for name in ("upstream", "origin") if name in names), names[0])


def remote_project(url: str, environ: Mapping[str, str]) -> Project:
    """The project at a remote's URL. A token is only ever paired with the host that it is for."""
    if not (parts := re.fullmatch(_REMOTE_URL, url)):
        raise ForgeError("this repository's remote isn't on a forge; use --base and --head instead")
    host, path = (parts[1] or parts[2]).lower(), parts[3].strip("/").removesuffix(".git")

    if host in ("github.com", "ssh.github.com"):
        return Project("GitHub", "https://api.github.com", path, _GITHUB_TOKENS)
    if root := _root_on(host, environ.get("GH_HOST", "")):
        if host.endswith(".ghe.com"):
            return Project("GitHub", f"https://api.{host}", path, _GITHUB_TOKENS)
        return Project("GitHub", f"{root}/api/v3", path, ("GH_ENTERPRISE_TOKEN",))
    if root := _root_on(host, environ.get("GITLAB_HOST") or "gitlab.com"):
        within = f"/{path}".removeprefix(f"{urlsplit(root).path}/").lstrip("/")
        return Project("GitLab", f"{root}/api/v4", within, _GITLAB_TOKENS)
    raise ForgeError(
        f"can't tell which forge {host} is; set GH_HOST={host} for GitHub Enterprise, "
        f"or GITLAB_HOST={host} for GitLab"
    )


def _root_on(host: str, setting: str) -> str | None:
    """The setting, a host's name or a URL, as a URL if it is on this host."""
    root = setting.rstrip("/") if "://" in setting else f"https://{setting.rstrip('/')}"
    return root if urlsplit(root).hostname == host else None


def _fetch(repository: Repository, pull: PullRequest) -> None:
    if not all(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", it) for it in (pull.base, pull.head)):
        raise ForgeError(f"{pull.project.forge} named no base and head commits; use --base")
    # Most branches began within 100 commits. The last depth is git's number for all of history.
    for depth in (["--deepen=100"], ["--depth=2147483647"]) if repository.shallow else ([],):
        if _has_history(repository, pull):
            return
        remote = _remote(repository)
        try:
            repository.git(*_FETCH, *depth, "--", remote, pull.base, pull.head)
        except UsageError as error:
            raise ForgeError(
                f"can't fetch {pull.description} from {remote} ({error}); "
                "check that `git fetch` works here"
            ) from error


def _target_tip(repository: Repository, pull: PullRequest) -> str:
    """The base that a forge names may be old: on GitLab, as old as the author chose."""
    if not pull.target:
        return pull.base
    ref = f"refs/heads/{pull.target}"
    with suppress(UsageError):  # A job may have all the commits, and no credentials.
        remote = _remote(repository)
        listed = os.fsdecode(repository.git("ls-remote", "--", remote, ref)).split("\n")
        for tip in (row.partition("\t")[0] for row in listed if row.endswith(f"\t{ref}")):
            if not repository.commit(tip):
                repository.git(*_FETCH, "--", remote, tip)
            return tip
    return pull.base


def _has_history(repository: Repository, pull: PullRequest) -> bool:
    """Whether git has both sides, down to where they meet. A shallow cut looks like a root."""
    if not (repository.commit(pull.base) and repository.commit(pull.head)):
        return False
    return not repository.git("rev-list", "--max-parents=0", f"{pull.base}...{pull.head}")
