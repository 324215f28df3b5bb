"""Where the secrets in a text are, by every sign, sure or doubtful."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import accumulate, chain

from moot.change.credentials import (
    is_runnable,
    named_for_credentials,
)
from moot.secrets import names
from moot.secrets.escapes import Unescaped
from moot.secrets.looks import MASK, Look, is_strong, look
from moot.secrets.scan import Secret, scan
from moot.syntax import lookup

Hidden = tuple[int, int, bool]
"""A span, and whether its text is too random to be guessed back from a hash."""


_SETTINGS_FILE = (
    r"(?i)\.(?:ya?ml|ini|cfg|co?nf|config|properties|env|service|sh|bash|zsh|bat|cmd|\w{1,8}rc)"
    r"(?:\.(?:example|sample|template|tmpl|dist|j2|bak|orig|local))?$"
    r"|(?:^|/)(?:\.env\b|dockerfile|containerfile|makefile)[^/]*$"
)
_WHOLE_VALUE = (
    r"""(?m)(?:[:=]|^[ \t]*+-)[ \t]*+"""
    r"""(?:"([^"\n]{1,400}+)"|'([^'\n]{1,400}+)'|(?!_\w+=)([^\s"']{1,400}+))"""
    r"""(?=,?[ \t\r]*+(?:$|#))"""
)


class Style(Enum):
    """What a file's name says of its words."""

    UNKNOWN = auto()
    """A bare word may be a variable."""
    CODE = auto()
    """So it may, and is one if the text declares it."""
    SETTINGS = auto()
    """A bare word is a value."""
    SECRET_PROGRAM = auto()
    """A script or playbook that is named for credentials: the name is near every word."""
    SECRET_SETTINGS = auto()
    """Values and switches under such a name: any value may be a password."""
    WITHHELD = auto()


def style_of(paths: list[str], text: str) -> Style:
    if named := list(filter(named_for_credentials, paths)):
        program = all(is_runnable(path, text) for path in named)
        return Style.SECRET_PROGRAM if program else Style.SECRET_SETTINGS
    if any(re.search(_SETTINGS_FILE, path) for path in paths):
        return Style.SETTINGS
    return Style.UNKNOWN if any(lookup(path).declarative for path in paths) else Style.CODE


def find(text: str, style: Style) -> list[Hidden]:
    shown = Unescaped(text)
    known = spans_of(scan(text, shown))
    literal = style not in (Style.UNKNOWN, Style.CODE)
    given: list[names.Span] = []
    reaches: list[tuple[int, int, Look]] = []
    for cue in names.cues(shown.text):
        if span := names.assigned(shown.text, cue, literal=literal):
            given.append(span)
        start, end, least = names.reach(cue)
        if reaches and reaches[-1][1] >= start and reaches[-1][2] is least:
            start = reaches.pop()[0]
        reaches.append((start, end, least))
    if literal and style is not Style.SETTINGS:
        reaches = [(0, len(shown.text), Look.CHOSEN)]
        given += _whole_values(shown.text, style)

    def hidden(spans: Iterable[names.Span]) -> Iterator[Hidden]:
        for start, end in (shown.source(*span) for span in spans):
            if MASK not in text[start:end]:
                yield start, end, is_strong(text[start:end])

    known = [span for span in known if MASK not in text[span[0] : span[1]]]
    known += apart(hidden(names.placed(shown.text)), known)
    known += hidden(given)
    doubtful = chain(names.near(shown.text, reaches), names.unnamed(shown.text, shown.words))
    return [*known, *apart(hidden(doubtful), known)]


def _whole_values(text: str, style: Style) -> Iterator[names.Span]:
    """In a file that is named for credentials, the file's name tells for every value."""
    for found in re.finditer(_WHOLE_VALUE, text):
        value = found[found.lastindex or 0]
        if style is Style.SECRET_SETTINGS:
            secret = look(value) >= Look.PLAIN
        else:
            secret = look(value) >= Look.MIXED and " " not in value
        if secret:
            yield found.span(found.lastindex or 0)


def apart(spans: Iterable[Hidden], known: list[Hidden]) -> list[Hidden]:
    """Those that touch no secret whose extent is better known."""
    ordered = sorted(known)
    starts = [start for start, _, _ in ordered]
    ends = list(accumulate(chain([0], (end for _, end, _ in ordered)), max))
    return [span for span in spans if ends[bisect_left(starts, span[1])] <= span[0]]


def spans_of(secrets: Iterable[Secret]) -> list[Hidden]:
    return [(*span, secret.strong) for secret in secrets for span in secret.spans]
