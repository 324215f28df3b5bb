"""The `secrets` reviewer: what a change adds in text, in binary files, in names and in history."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from moot.change.content import is_media, text_of
from moot.change.credentials import named_for_credentials
from moot.change.git_trees import CommitTree, GitTree
from moot.change.limits import max_bytes
from moot.change.model import Change, FileChange, FileStatus
from moot.change.tree import Tree
from moot.findings import Finding, Severity
from moot.reviewers.base import Review
from moot.secrets import mask_change, mask_file, mask_path
from moot.secrets.escapes import strings
from moot.secrets.history import Version, versions
from moot.secrets.ids import for_ids
from moot.secrets.looks import MASK
from moot.secrets.masking import passages, short_hash
from moot.secrets.scan import scan
from moot.secrets.sightings import Sighting, sightings
from moot.synthesis.outline import outline

_CURE = (
    "Anyone who can read the repository or its history can use it. Take it out of the change, "
    "read it from the environment or a secret store, and replace it if it was ever pushed."
)
_BURIED = (
    "It is gone from the files, but anyone who can read the history can use it. Take it out of "
    "commit {} (`git rebase -i`), and replace it if it was ever pushed."
)
_PUBLIC = (
    "Clients carry this kind of value, so it is no secret. Check that its issuer limits what it "
    "can do, and from where."
)


def review(change: Change) -> Review:
    """The only reviewer that is given the change unmasked. All that it says is masked."""
    search = _Search(change)
    findings = [*search.in_text(), *search.in_names(), *search.in_binaries(), *search.in_history()]
    return Review(tuple(dict.fromkeys(findings)), notes=tuple(search.notes))


class _Search:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._files = [file.original or file for file in change.files]
        self._seen: set[str] = set()
        self.notes: list[str] = []

    @cached_property
    def _masked(self) -> list[FileChange]:
        """As stored, and under the names that the report uses."""
        masked = mask_change(self._change).files
        return [file.original or file for file in masked]

    @cached_property
    def _old_values(self) -> set[str]:
        """What the changed files held before: moving a secret doesn't bring it in."""
        values = {seen.value for file in self._files for seen in _in_side(file, old=True)}
        values |= {seen.value for file in self._files for seen in _in_name(file, old=True)}
        binaries = [f.source for f in self._files if f.binary and f.status is not FileStatus.ADDED]
        return values | _values_in(self._change.base, binaries)

    def _is_new(self, seen: Sighting) -> bool:
        self._seen.add(seen.value)
        return seen.value not in self._old_values

    def in_text(self) -> Iterator[Finding]:
        for index, file in enumerate(self._files):
            if found := [(line, seen) for line, seen in _added(file) if self._is_new(seen)]:
                masked = self._masked[index]
                quotes = {line.new: line.text for line in masked.added()}
                anchors = outline(for_ids(file), old=False)
                for line, seen in found:
                    anchor = anchors.get(line, "")
                    yield _finding(seen, masked.path, "is added", quotes[line], line, anchor)

    def in_names(self) -> Iterator[Finding]:
        for index, file in enumerate(self._files):
            for seen in filter(self._is_new, _in_name(file, old=False)):
                yield _finding(seen, self._masked[index].path, "is in a file's name")

    def in_binaries(self) -> Iterator[Finding]:
        indexes = {file.path: index for index, file in enumerate(self._files) if file.binary}
        head = self._change.head
        for path, data in head.contents(indexes) if head and indexes else ():
            for seen in filter(self._is_new, sightings(path, _text(path, data))):
                yield _finding(seen, self._masked[indexes[path]].path, "is added in a binary file")
            if len(data) > max_bytes(path) and not is_media(path):
                searched = f"the first {max_bytes(path) >> 20} MiB of {mask_path(path)}"
                self.notes.append(f"Only {searched} were searched for secrets.")

    def in_history(self) -> Iterator[Finding]:
        """What a commit adds and the change doesn't show. It is merged or pushed all the same."""
        change, base = self._change, self._change.base
        if not isinstance(base, GitTree) or not change.commits:
            return
        if isinstance(change.head, CommitTree) and change.commits == (change.head.id,):
            return
        buried: dict[str, Finding] = {}
        for version in versions(base.repository, change.commits[::-1]):
            for value, finding in _buried(version, self._seen):
                self._seen.add(value)
                buried[value] = finding
        if buried:
            known = self._old_values.union(*(_held(it, buried) for it in (base, change.main) if it))
            yield from (finding for value, finding in buried.items() if value not in known)


def _finding(
    seen: Sighting,
    path: str,
    how: str,
    quote: str = MASK,
    line: int | None = None,
    anchor: str = "",
    detail: str = _CURE,
) -> Finding:
    return Finding(
        reviewer="secrets",
        rule=seen.kind.rule,
        title=f"{seen.kind.name} {how}",
        detail=_PUBLIC if seen.public else detail,
        severity=Severity.MEDIUM if seen.public else seen.kind.severity,
        path=path,
        line=line,
        quote=quote,
        # Eight bits tell most passwords apart, and are too few to confirm a guess.
        fingerprint=short_hash(seen.value)[: None if seen.strong else 2],
        anchor=anchor,
    )


def _added(file: FileChange) -> Iterator[tuple[int, Sighting]]:
    added = {line.new: line.text for line in file.added()}
    for seen in _in_side(file, old=False) if added else ():
        if line := _first_line(seen, added):
            yield line, seen


def _first_line(seen: Sighting, added: dict[int | None, str]) -> int | None:
    numbers = [number for number in seen.lines if number in added]
    if numbers and seen.kind.rule == "private-key":  # Shown by its header, if that is new too.
        above = range(seen.lines[0], seen.lines[0] - 6, -1)
        numbers[:0] = [number for number in above if "BEGIN" in added.get(number, "")]
    return next(iter(numbers), None)


def _in_side(file: FileChange, *, old: bool) -> Iterator[Sighting]:
    for start, text in passages(file, old=old):
        yield from sightings(file.source if old else file.path, text, start)


def _in_name(file: FileChange, *, old: bool) -> Iterable[Sighting]:
    absent = file.status is (FileStatus.ADDED if old else FileStatus.DELETED)
    return () if absent else sightings("", file.source if old else file.path)


def _text(path: str, data: bytes) -> str:
    text = None if is_media(path) else text_of(path, data)
    return strings(data) if text is None else text


def _values_in(tree: Tree | None, paths: Iterable[str]) -> set[str]:
    wanted = set(paths)
    contents = tree.contents(wanted) if tree and wanted else ()
    return {seen.value for path, data in contents for seen in sightings(path, _text(path, data))}


def _held(tree: Tree, values: Iterable[str]) -> set[str]:
    """The secrets of the files in which these values may stand."""
    # A private key's value is joined from its lines, which are most often this wide.
    return _values_in(tree, tree.search(word for it in values for word in (it, it[:64], it[:70])))


def _buried(version: Version, seen_before: set[str]) -> Iterator[tuple[str, Finding]]:
    """The secrets that no parent has in this file, each with the id that it had in plain view."""
    path, commit = version.path, version.commit[:7]
    how, cure = f"is in commit {commit}, though later removed", _BURIED.format(commit)
    for seen in sightings("", path):
        if seen.value not in seen_before and not any(seen.value in it for it, _ in version.parents):
            yield seen.value, _finding(seen, mask_path(path), how, detail=cure)
    text = _text(path, version.data)
    olds = [(old_path, _text(old_path, data)) for old_path, data in version.parents]
    lines = text.split("\n")
    new_lines = set(lines).difference(*(old.split("\n") for _, old in olds))
    # Most commits touch a few lines of a long file, and searching those is enough to pass it.
    if not named_for_credentials(path) and not scan(
        "\n".join(filter(new_lines.__contains__, lines))
    ):
        return
    found = [seen for seen in sightings(path, text) if seen.value not in seen_before]
    if found:
        inherited = {seen.value for old in olds for seen in sightings(*old)}
        found = [seen for seen in found if seen.value not in inherited and not seen.public]
    if not found:
        return
    added: dict[int | None, str] = {n: it for n, it in enumerate(lines, 1) if it in new_lines}
    shown = mask_file(path, text)
    anchors = outline(for_ids(FileChange(path=path, after=text)), old=False)
    quotes = shown.split("\n") if text_of(path, version.data) is not None else []
    for seen in found:
        line = _first_line(seen, added) or seen.lines[0]
        quote, anchor = (quotes[line - 1], anchors[line]) if quotes else (MASK, "")
        yield seen.value, _finding(seen, mask_path(path), how, quote, None, anchor, cure)
