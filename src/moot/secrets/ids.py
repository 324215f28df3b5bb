"""The text from which the id of a secret's finding is made. Nobody is shown it.

An id hashes the masked line, and stored dismissals name ids. So the rules here must keep their
answers, while those in `masking` are free to improve.
"""

import re
from collections.abc import Iterator

from moot.change.credentials import named_for_credentials
from moot.change.model import FileChange
from moot.secrets.formats import B62
from moot.secrets.looks import is_choppy, is_strong, stands_in
from moot.secrets.masking import mask_values, replaced, with_text_masked
from moot.secrets.scan import Secret, scan_as_written
from moot.secrets.spans import spans_of

_KEYWORDS = (
    rb"passw|passphrase|pwd|secret(?<!masked_secret)|token(?!iz)|credential|bearer|basic"
    rb"|key(?<!public.key)(?<!publickey)|auth(?!or\b)|curl"
)
_ASSIGNED = (
    r"""[\w-]{1,40}+(?:\\?["']\]?)?(?:: ?&?\w{1,20}(?= ?=))?[ \t]{0,40}+(?:=>|[:=]=?)[ \t]{0,40}+"""
    r"""(?:[bru]?\\?["'`](?P<quoted>[^\s"'`\\]{6,}+)\\?["'`]"""
    r"""|(?P<bare>[\w+/~!@#%^*-]{8,}+=*+)(?![(.\[]))"""
    r"|(?i:bearer|basic|token) (?P<header>[\w.~+/=-]{16,}+)"
)
_OPENING = r"(?:(?<=\\[nr])|(?<![\w+/.\\-]))[\w+/-]{14}"
_REACH = 75
"""Characters after a keyword, within which a random word is taken for its value."""
_WITH_STAGE = r"(?i)(?:^|/)\.?(?:(?:credentials|secrets?)\.[\w-]+\.(?!env$)|envrc\.)[^/]+$"
"""Such as `secrets.prod.yaml`."""


def for_ids(file: FileChange) -> FileChange:
    """Under a credential file's usual names no value counts, even where the file is read."""
    named = filter(named_for_credentials, (file.path, file.source))
    usual = any(not re.search(_WITH_STAGE, path) for path in named)
    return with_text_masked(file, (lambda text: mask_values(_mask(text))) if usual else _mask)


def _mask(text: str) -> str:
    lowered = text.encode("ascii", "replace").lower()  # Unlike str.lower, this keeps positions.
    mentions = [mention.start() for mention in re.finditer(_KEYWORDS, lowered)]
    secrets = [*_assigned(text, lowered, mentions), *scan_as_written(text)]
    cues = sorted([*mentions, *(end for secret in secrets for _, end in secret.spans)])
    secrets += _random_words(text, cues)
    return replaced(text, spans_of(secrets))


def _assigned(text: str, lowered: bytes, mentions: list[int]) -> Iterator[Secret]:
    """Values that are known for secrets only by the name that they are given."""
    assignment = re.compile(_ASSIGNED)
    for start in mentions:
        if (found := assignment.match(text, start)) and found.lastgroup:
            value, span = found[found.lastgroup], found.span(found.lastgroup)
            name = lowered[max(start - 10, 0) : span[0]]
            if _is_secret(name, value, quoted=found.lastgroup == "quoted"):
                yield Secret((span,), strong=is_strong(value))


def _is_secret(name: bytes, value: str, *, quoted: bool) -> bool:
    if "://" in value or stands_in(value):
        return False
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if re.search(rb"(?:passw(?:or)?d|passphrase|pwd)\W*$", name):
        # People choose passwords, so they need not be random, only unlike a name or a path.
        if quoted:
            return is_choppy(value) or (
                (mixed or len(value) >= 16) and not re.search("[_./]", value)
            )
        if mixed and not re.search("(?i)[_/]|passw", value):
            return True
    # Most things called a key open nothing.
    vague = not re.search(b"pass|pwd|secret|token|cred|api|access|priv", name)
    return len(value) >= (20 if vague or not mixed else 12) and is_choppy(value)


def _random_words(text: str, cues: list[int]) -> Iterator[Secret]:
    """Those soon after a keyword or another secret, in any syntax, as a key follows its id."""
    opening, rest = re.compile(_OPENING), re.compile(r"[\w+/-]*=*")
    done = 0
    for cue in cues:
        done, limit = max(done, cue), cue + _REACH
        while found := opening.search(text, done, limit):
            start, done = found.start(), next(rest.finditer(text, found.end())).end()
            word, is_code = text[start:done], text.startswith(("(", ".", "["), done)
            if not is_code and _jumbled(word) and not stands_in(word):
                limit = done + _REACH
                yield Secret(((start, done),), strong=is_strong(word))


def _jumbled(value: str) -> bool:
    """Stricter than `is_choppy`, for when there is no assignment to go by."""
    longest = max(re.findall(f"{B62}+", value), key=len, default="")
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", longest)
    cased = longest not in (longest.lower(), longest.upper())
    return len(longest) >= 14 and cased and len(longest) < 2.6 * len(pieces)
