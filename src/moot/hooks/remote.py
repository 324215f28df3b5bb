"""What a remote has, by its own account. Tracking branches may say less, or more."""

import os
import signal
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from moot.change.branches import USUAL_MAINS
from moot.change.content import lines_of
from moot.change.git import Repository

TIMEOUT = 15
"""Seconds for each question to a remote: enough for a slow one, and short enough to sit through."""
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "0"}
_LISTED = ("HEAD", "heads/*", "tags/*")
# Objects only, and as one pack, so that a fetch which is cut short leaves no broken history.
_FETCH = """
    -c fetch.unpackLimit=1 fetch --quiet --no-tags --no-write-fetch-head --no-auto-gc
    --no-recurse-submodules --refmap= --stdin
"""


class Remote(NamedTuple):
    commits: set[str]
    """Its tips that this clone has too."""
    main: str | None
    """The commit of its main branch."""
    doubt: str | None = None
    """Why it may have more than that."""


class Unsent(NamedTuple):
    commits: list[str]
    """Newest first."""
    bases: list[str]
    """The published commits that they start from."""


def survey(
    repository: Repository, name: str, url: str, tips: Collection[str], stated: Mapping[str, str]
) -> Remote:
    """What the remote has of the history of `tips`.

    `stated` maps refs to their ids there, as the remote has just told `git push`.
    """
    with _asking(repository, "ls-remote", "--symref", "--", url, *_LISTED) as answer:
        listing = answer()
    refs = {**_refs(listing or ""), **stated}
    main = _main({**_tracked(repository, name), **refs} if listing is None else refs)
    refs = {ref: it for ref, it in refs.items() if it.strip("0") and ref != "HEAD"}
    held = _held(repository, refs.values())
    doubt = "did not answer" if listing is None else None
    lacking = {ref for ref, it in refs.items() if it not in held and not doubt}
    others = lacking - {main}
    # Which of our commits it has is asked while its main branch arrives, to save a round trip.
    offer = ("fetch", "--negotiate-only", *(f"--negotiation-tip={tip}" for tip in tips), "--", url)
    with _asking(repository, *offer) if others else nullcontext() as common:
        if main in lacking:
            doubt = None if _fetch(repository, url, [main]) else "did not send its main branch"
            held = _held(repository, refs.values())
        new = common and not doubt and unsent(repository, tips, held).commits
        if common and new and _may_have(new, common()):
            doubt = None if _fetch(repository, url, others) else "did not send its other branches"
            held = _held(repository, refs.values())

    if main is None or refs.get(main) in held:
        return Remote(held, refs.get(main or ""), doubt)
    # Of all tracking branches, main's is the least likely to hold what the remote has dropped.
    last_seen = _tracked(repository, name).get(main)
    return Remote(held | {last_seen} if last_seen else held, last_seen, doubt)


def unsent(repository: Repository, tips: Iterable[str], published: Iterable[str]) -> Unsent:
    revisions = "\n".join([*tips, *(f"^{commit}" for commit in published)]).encode()
    listing = repository.git("rev-list", "--boundary", "--topo-order", "--stdin", stdin=revisions)
    listed = listing.decode().split()
    return Unsent([it for it in listed if it[0] != "-"], [it[1:] for it in listed if it[0] == "-"])


def _refs(listing: str) -> dict[str, str]:
    """Each ref's commit, and for HEAD, the ref that it names."""
    # What a tag points to comes after the tag, and HEAD's commit after its name.
    rows = [line.partition("\t") for line in lines_of(listing)]
    refs = {ref.removesuffix("^{}"): it for it, _, ref in rows}
    return refs | {ref: it[5:] for it, _, ref in rows if it.startswith("ref: ") and ref == "HEAD"}


def _tracked(repository: Repository, name: str) -> dict[str, str]:
    """The same, as this clone last saw it."""
    prefix = f"refs/remotes/{name}/"
    fields = "--format=%(if)%(symref)%(then)%(symref)%(else)%(objectname)%(end) %(refname)"
    listed = os.fsdecode(repository.git("for-each-ref", fields, prefix))
    listed = listed.replace(f"{prefix}HEAD\n", "HEAD\n").replace(prefix, "refs/heads/")
    return {ref: it for it, _, ref in (line.partition(" ") for line in lines_of(listed))}


def _main(refs: Mapping[str, str]) -> str | None:
    names = [refs.get("HEAD", ""), *(f"refs/heads/{name}" for name in USUAL_MAINS)]
    return next((name for name in names if refs.get(name, "").strip("0")), None)


def _held(repository: Repository, ids: Iterable[str]) -> set[str]:
    options = ("--no-walk", "--missing=allow-any", "--ignore-missing", "--stdin")
    return set(repository.git("rev-list", *options, stdin="\n".join(ids).encode()).decode().split())


def _may_have(commits: Collection[str], common: str | None) -> bool:
    """Whether fetching is worth it. A yes proves nothing: the commits may be on no branch there."""
    return common is None or not set(commits).isdisjoint(common.split())


def _fetch(repository: Repository, url: str, refs: Iterable[str]) -> bool:
    with _asking(repository, *_FETCH.split(), "--", url, stdin="\n".join(refs)) as answer:
        return answer() is not None


@contextmanager
def _asking(
    repository: Repository, *arguments: str, stdin: str = ""
) -> Iterator[Callable[[], str | None]]:
    """Starts git. The function waits for what it prints; None if the remote refuses or is slow."""
    process = subprocess.Popen(
        ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
        cwd=repository.root,
        env={**os.environ, **repository.variables, **_NO_PROMPTS},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Off the terminal, so that ssh can't ask for a passphrase, and can be ended with git.
        start_new_session=True,
    )

    def answer() -> str | None:
        try:
            output = process.communicate(os.fsencode(stdin), TIMEOUT)[0]
        except subprocess.TimeoutExpired:
            return None
        return None if process.returncode else os.fsdecode(output)

    with process:
        try:
            yield answer
        finally:
            if process.poll() is None and hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGTERM)
            process.terminate()
