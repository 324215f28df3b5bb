"""A lock file's change as one line for each new version, and every line that isn't routine.

The formats differ, but each names a package, gives its version, and then says where it comes
from. A line is left out only if it is recognised, so an unknown format is shown in full.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.content import lines_of
from moot.change.model import FileChange, hunks_of
from moot.findings import Line

_NAME = r"(?P<name>@?\w[\w./~-]{0,200}+)"
_VERSION = r"(?P<version>v?\d[\w.+-]{0,100}+)"
# What opens a package's lines: in npm, in TOML and Composer, in pnpm, in Yarn, and in go.sum.
_OPENINGS = [
    re.compile(pattern)
    for pattern in (
        rf' *+"(?:[^"]{{0,500}}/)?node_modules/{_NAME}": \{{',
        rf'(?:name = | {{12}}"name": )"{_NAME}",?',
        rf"  '?/?{_NAME}@{_VERSION}[\w@./()+-]*+'?:(?: \{{\}})?",
        rf'"?{_NAME}@(?:npm:)?[\d^~*<>=][^:/]*+(?:(?::|/)(?=[\w^~*<>=])[^:/]*+)*+:',
        rf"{_NAME} {_VERSION}(?:/go\.mod)? h1:\S++",
    )
]
_VERSION_LINE = re.compile(rf' *+"?version"?(?::| =)? "?{_VERSION}"?,?')
_DIGEST = re.compile(r"\b(sha\d{1,3}[-:=]|h1:)[\w+/=]{20,}+|\b[0-9a-f]{64,}+\b")
_HOST = re.compile(r"://([^\s/\"']++)")
_INSTALL_SCRIPT = re.compile("hasInstallScript|requiresBuild")
# These match a line's shape: its text with <name>, <version> and <digest> in their places.
_FROM_REGISTRY = re.compile(
    r'"?resolved"?:? "https://registry\.(npmjs\.org|yarnpkg\.com)/<name>/-/<name>-<version>\.tgz'
    r'(#\w+)?"|resolution: "<name>@npm:<version>"'
    r'|source = (\{ registry = "https://pypi\.org/simple" \}'
    r'|"registry\+https://github\.com/rust-lang/crates\.io-index")'
    r'|(sdist = )?\{ ?(url = "https://files\.pythonhosted\.org/packages/[0-9a-f/]+|file = ")'
    r'<name>-<version>[\w.-]+", hash = "<digest>"(, size = \d+)?(, upload.time = "[\w:.-]+")? ?\}'
    r'|(resolution: \{)?"?(integrity|checksum)"?(:| =)? "?(\w+/)?<digest>"?\}?'
)
_DESCRIPTION = re.compile(
    r"[]\[{}]*|\[\[package\]\]"
    r'|"?(dependencies|\w+Dependencies(Meta)?|engines|funding|cpu|os|wheels|files)"?(:| =) ?[\[{]?'
    r'|"?(dev|devOptional|optional|peer)"?(:| =) (true|false)'
    r'|"?(license|description|python-versions)"?(:| =) "[^"]*+"'
    r"|engines: \{[^{}/]*+\}|(cpu|os|libc): \[[\w, ]*+\]"
    # What a package needs has its own lines.
    r'|["\']?[@\w<>./-]++["\']?(:| =)? "?(npm:)?([\d^~*>=| ]|<version>)[\w.^~*<>=| ,()@+-]*+"?'
    r'|\{ name = "[\w<>.-]++"(, marker = "[^"]*+")? \}|"[\w<>.-]++( \d[\w.+-]*+)?"'
)


class _Package(NamedTuple):
    name: str
    version: str
    line: int
    """The number of the line that gives the version."""
    opening: int


@dataclass
class _Known:
    """What one side says of all the packages of one name."""

    versions: set[str] = field(default_factory=set)
    lines: set[tuple[str, str]] = field(default_factory=set)
    """Each with its package's version."""
    shapes: set[str] = field(default_factory=set)
    hosts: set[str] = field(default_factory=set)


class _Side:
    """The packages of the old or the new file."""

    def __init__(self, lines: Iterable[tuple[int, str]]) -> None:
        self.at: dict[int, _Package] = {}
        self._texts: dict[str, list[tuple[_Package, str]]] = defaultdict(list)
        self._known: dict[str, _Known] = {}
        for package, block in _packages(lines):
            self.at.update((number, package) for number, _ in block)
            self._texts[package.name] += ((package, text) for _, text in block)

    def known(self, name: str) -> _Known:
        if name not in self._known:
            known = self._known[name] = _Known()
            for package, text in self._texts[name]:
                known.versions.add(package.version)
                known.lines.add((package.version, _bare(text)))
                known.shapes.add(_shape(package, text))
                known.hosts.update(_HOST.findall(text))
        return self._known[name]


def abridge(file: FileChange) -> FileChange:
    old = _Side(_numbered(file.before, ((x.old, x.text) for x in file.lines() if x.old)))
    new = _Side(_numbered(file.after, ((x.new, x.text) for x in file.lines() if x.new)))
    lines = []
    # Git may pair an unchanged line with another package, so even context is looked at.
    for line in file.lines():
        if line.old and line.new and old.at.get(line.old, ())[:2] == new.at.get(line.new, ())[:2]:
            continue
        if line.old and (text := _telling(line.old, line.text, old, new, added=False)):
            lines.append(Line(line.old, None, text))
        if line.new and (text := _telling(line.new, line.text, new, old, added=True)):
            lines.append(Line(None, line.new, text))
    return replace(file, hunks=hunks_of(lines), before=None, after=None, original=file)


def _telling(number: int, text: str, own: _Side, other: _Side, *, added: bool) -> str | None:
    """How a line that one side has is shown, or None if it is routine."""
    short = _DIGEST.sub(lambda digest: f"{digest[0][:20]}…", text.strip())
    if (package := own.at.get(number)) is None:
        return None if re.fullmatch(r"[]\[{},]*|\[\[package\]\]", short) else short
    known = other.known(package.name)
    if package.version in known.versions:
        # The same version from another place, or with another hash, is the thing to see.
        same = (package.version, _bare(text)) in known.lines or not short.strip("[]{},")
        opens = number == package.opening and not _DIGEST.search(text)
        return None if same or opens else f"{package.name} {package.version}: {short}"
    if number == package.line:
        gone = sorted(known.versions - own.known(package.name).versions)
        repeated = own.at.get(package.opening - 1, ())[:2] == package[:2]
        if repeated or (gone and not added):
            return None
        return f"{package.name} {package.version}" + (f" (was {', '.join(gone)})" if gone else "")
    if added and _INSTALL_SCRIPT.search(text):
        return f"{package.name}: {short}"
    shape = _shape(package, text)
    if number == package.opening or shape in known.shapes or _DESCRIPTION.fullmatch(shape):
        return None
    if not (added or known.versions):
        return None
    # A move from a private registry to the public one is no routine.
    stays = not known.versions or known.hosts.issuperset(_HOST.findall(text))
    return None if stays and _FROM_REGISTRY.fullmatch(shape) else f"{package.name}: {short}"


def _numbered(text: str | None, shown: Iterable[tuple[int, str]]) -> Iterable[tuple[int, str]]:
    return shown if text is None else enumerate(lines_of(text), 1)


def _packages(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[_Package, list[tuple[int, str]]]]:
    """Each package with its lines, which end at the next one, a shallower line or a gap."""
    blocks: list[tuple[re.Match[str], list[tuple[int, str]]]] = []
    follows = depth = 0
    for number, text in lines:
        indent = len(text) - len(text.lstrip())
        if opening := next(filter(None, (it.fullmatch(text) for it in _OPENINGS)), None):
            blocks.append((opening, []))
            follows, depth = number, indent
        if number == follows and (indent >= depth or not text):
            blocks[-1][1].append((number, text))
            follows += 1
    for opening, block in blocks:
        first = block[0][0]
        stated = ((n, _VERSION_LINE.fullmatch(text)) for n, text in block[:4])
        for number, found in [(first, opening)] if "version" in opening.groupdict() else stated:
            if found:
                yield _Package(opening["name"], found["version"], number, first), block
                break


def _bare(text: str) -> str:
    return text.strip().removesuffix(",")


def _shape(package: _Package, text: str) -> str:
    shape = _DIGEST.sub("<digest>", _bare(text))
    # Only where a registry puts them, or a package named for a host could pass as that host.
    name, version = package.name, package.version
    for stem in {name.rpartition("/")[2], re.sub(r"[-.]", "_", name), name.replace("-", ".")}:
        for start in '/"':
            shape = shape.replace(f"{start}{stem}-{version}", f"{start}<name>-<version>")
    shape = shape.replace(f"/{name}/-/", "/<name>/-/")
    return shape.replace(f'"{name}@npm:{version}"', '"<name>@npm:<version>"')
