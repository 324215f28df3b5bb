"""Masks the repository's secrets where a test prints one bare, with nothing to give it away."""

import re
from collections.abc import Iterable

from moot.change.content import text_of
from moot.secrets.looks import Look, look
from moot.secrets.masking import replaced
from moot.secrets.repeats import Repeats
from moot.secrets.spans import find, style_of
from moot.workspace.snapshots import Blobs, Entry

_BREAKS = b"\"'`\\/:@=,;.&?()[]{}<>"
_SPACED = bytes.maketrans(_BREAKS, b" " * len(_BREAKS))
_PARAMETERS = re.compile(r'( name="[^"\[]*+\[)([^"]*+)')


class PrintedSecrets:
    """Finding secrets is slow, so it searches only files that share an odd word with the text."""

    def __init__(self, files: Iterable[tuple[str, Entry]], blobs: Blobs) -> None:
        self._unsearched, self._blobs = set(files), blobs
        self._words: set[bytes] = set()
        self._secrets: set[tuple[str, bool]] = set()

    def mask(self, output: str) -> str:
        return replaced(output, self._among(output).find(output))

    def mask_report(self, report: bytes) -> bytes:
        """Of JUnit XML only the tests' names are kept, which may end in their parameters."""
        text = report.decode(errors="surrogateescape")
        known = self._among(" ".join(found[2] for found in _PARAMETERS.finditer(text)))
        text = _PARAMETERS.sub(lambda it: it[1] + replaced(it[2], known.find(it[2])), text)
        return text.encode(errors="surrogateescape")

    def _among(self, printed: str) -> Repeats:
        both = f"{printed} {printed.replace('-', ' ')}"  # pytest joins parameters with a dash.
        words = set(_words(both.encode(errors="replace"))) - self._words
        self._words |= words
        odd = {word for word in words if _is_odd(word.decode())}
        for path, entry in list(self._unsearched) if odd else ():
            content = self._blobs[entry.id]
            if not odd.isdisjoint(_words(content)):
                self._unsearched.remove((path, entry))
                text = text_of(path, content) or ""
                spans = find(text, style_of([path], text))
                self._secrets |= {(text[start:end], strong) for start, end, strong in spans}
        return Repeats(self._secrets)


def _words(content: bytes) -> list[bytes]:
    return content.translate(_SPACED).split()


def _is_odd(word: str) -> bool:
    return len(word) >= 6 and look(word) >= (Look.PLAIN if len(word) >= 12 else Look.MIXED)
