"""Which pull request is meant, by CI's variables or by the git remote, and its commits."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from moot.change.branches import commits_between
from moot.change.git import Repository
from moot.change.load import load_between
from moot.change.model import Change
from moot.errors import UsageError
from moot.forges.connect import connect
from moot.forges.github import ApiComment, Pull
from moot.forges.model import ForgeError, Project, PullRequest

_GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")
_GITLAB_TOKENS = ("GITLAB_TOKEN",)
_COMMIT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
# scheme://user@host:port/path, or scp's user@host:path
_REMOTE_URL = re.compile(r"(?:\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):(?!//))(.+)")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")


class _Issue(msgspec.Struct):
    number: int


class Event(msgspec.Struct):
    """What started a GitHub workflow. With a comment, `issue` may be a pull request."""

    pull_request: Pull | None = None
    issue: _Issue | None = None
    comment: ApiComment | None = None


def find_pull_request(
    repository: Repository, number: int | None, environ: Mapping[str, str]
) -> PullRequest | None:
    """The numbered pull request or else this CI run's, with its commits fetched."""
    project = ci_project(environ)
    # A CI run keeps to the commit that started it: a label approves that one and no later.
    found = _ci_pull_request(project, environ) if project else None
    if number is not None and (found is None or found.number != number):
        if project is None:
            url = repository.git("config", "--get", f"remote.{_remote(repository)}.url")
            project = remote_project(url.decode().strip(), environ)
        with connect(project, number, environ) as forge:
            found = forge.pull_request()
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


def _ci_pull_request(project: Project, environ: Mapping[str, str]) -> PullRequest | None:
    if project.forge == "GitHub":
        pull = github_event(environ.get("GITHUB_EVENT_PATH")).pull_request
        return pull.of(project, _runs_as_fork(pull, project, environ)) if pull else None
    merge = {name.removeprefix("CI_MERGE_REQUEST_"): value for name, value in environ.items()}
    if not environ.get("CI_MERGE_REQUEST_IID", "").isdecimal():
        return None
    # Only a merged results pipeline names the branches' commits; its own commit is their merge.
    base = merge.get("TARGET_BRANCH_SHA") or merge.get("DIFF_BASE_SHA", "")
    head = merge.get("SOURCE_BRANCH_SHA") or environ.get("CI_COMMIT_SHA", "")
    fork = merge.get("SOURCE_PROJECT_ID", project.path) != project.path
    # In a fork's own pipeline, the remote's branch of that name is the fork's.
    elsewhere = environ.get("CI_PROJECT_ID", project.path) != project.path
    target = "" if elsewhere else merge.get("TARGET_BRANCH_NAME", "")
    return PullRequest(project, int(merge["IID"]), base, head, fork, target)


def _runs_as_fork(pull: Pull, project: Project, environ: Mapping[str, str]) -> bool:
    # This event hands the repository's secrets to a fork's run too.
    if environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        return False
    # GitHub withholds them from a run that Dependabot starts, though its branch is no fork's.
    if environ.get("GITHUB_ACTOR") == "dependabot[bot]":
        return True
    source = pull.head.repo
    return source is None or (source is not msgspec.UNSET and source.full_name != project.path)


def github_event(path: str | None) -> Event:
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=Event) if path else Event()
    except (OSError, msgspec.DecodeError) as error:
        raise ForgeError(f"can't read GITHUB_EVENT_PATH ({error}); mend or unset it") from error


def _remote(repository: Repository) -> str:
    """In a clone of a fork, pull requests live on `upstream`."""
    names = repository.git("remote").decode().split()
    if not names:
        raise ForgeError("this repository has no remote; add one with `git remote add origin URL`")
    return next((name for name in ("upstream", "origin") if name in names), names[0])


def remote_project(url: str, environ: Mapping[str, str]) -> Project:
    """The project at a remote's URL. A token is only ever paired with the host that it is for."""
    if not (parts := _REMOTE_URL.fullmatch(url)):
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
    if not (_COMMIT_ID.fullmatch(pull.base) and _COMMIT_ID.fullmatch(pull.head)):
        raise ForgeError(f"{pull.project.forge} named no base and head commits; use --base")
    # The last depth is git's word for all of the history.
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
        listed = os.fsdecode(repository.git("ls-remote", "--", remote, ref)).splitlines()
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
