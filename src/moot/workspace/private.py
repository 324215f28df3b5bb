"""Keeps secrets and the files under `ignore` out of what a command prints."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from moot.change.content import text_of
from moot.change.credentials import named_for_credentials
from moot.secrets import mask, mask_file
from moot.secrets.scan import scan
from moot.workspace.snapshots import LINK, Blobs, Entry, Snapshot, is_program

# A shorter word is a count or a time more often than it is private.
_WORD = rb"[0-9A-Za-z\x80-\xff]{4,}"
_TO_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))


class MaskedFiles:
    """A seat's script could print a file in any encoding, so it gets the files masked."""

    def __init__(self, blobs: Blobs, ignored: Callable[[str], bool]) -> None:
        self._blobs, self._ignored = blobs, ignored
        self._entry = cache(self._masked)

    def of(self, files: Snapshot) -> dict[str, Entry]:
        return {path: it for path, entry in files.items() if (it := self._entry(path, entry))}

    def _masked(self, path: str, entry: Entry) -> Entry | None:
        if self._ignored(path):
            return None
        text = None if entry.mode == LINK else text_of(path, self._blobs[entry.id])
        if not text or (masked := mask_file(path, text)) == text:
            return entry
        if is_program(path, text) and not named_for_credentials(path):
            masked = _only_sure_lines(text, masked)
        return self._blobs.edited(entry, masked)


def _only_sure_lines(text: str, masked: str) -> str:
    """Masking also guesses from the lines around, which would change what sound programs do."""
    sure = {text[start:end] for secret in scan(text) for start, end in secret.spans}
    return "\n".join(
        hidden if hidden != line and (mask(line) != line or any(s in line for s in sure)) else line
        for line, hidden in zip(text.split("\n"), masked.split("\n"), strict=True)
    )


class PrivateWords:
    """The words that a repository has only in its secrets, or in the files under `ignore`.

    The tests need the real files, so these words are taken out of their output instead.
    """

    def __init__(
        self, files: Iterable[tuple[str, Entry]], blobs: Blobs, ignored: Callable[[str], bool]
    ) -> None:
        self._files, self._blobs, self._ignored = sorted(files), blobs, ignored
        # Tests are named after their files, and a file's name is not private.
        self._judged = {*_words("/".join(path for path, _ in self._files).encode(errors="replace"))}
        self._stand_ins: dict[bytes, bytes] = {}

    def redact(self, text: str) -> str:
        printed = mask(text).encode(errors="replace")
        self._judge(set(re.findall(_WORD, printed)) - self._judged)
        return re.sub(_WORD, lambda it: self._stand_ins.get(it[0], it[0]), printed).decode()

    def _judge(self, words: set[bytes]) -> None:
        """Masking is slow, so a file is masked only if it has a word that is still in doubt."""
        self._judged |= words
        stand_ins: dict[bytes, bytes] = {}
        for path, entry in self._files:
            if not words:
                break
            content = self._blobs[entry.id]
            text = text_of(path, content)
            # As text too, since a file in UTF-16 is printed in UTF-8.
            found = words.intersection(_words(content if text is None else text.encode()))
            if found and self._ignored(path):
                stand_ins |= dict.fromkeys(found, b"IGNORED_TEXT")
            elif found:
                stand_ins |= dict.fromkeys(found, b"MASKED_SECRET")
                shown = content if text is None else mask_file(path, text).encode()
                words -= found.intersection(_words(shown))
        self._stand_ins |= {word: stand_ins[word] for word in words & stand_ins.keys()}


def _words(content: bytes) -> list[bytes]:
    """The same as `_WORD` finds, and the shorter ones, several times as fast."""
    return content.translate(_TO_WORDS).split()
