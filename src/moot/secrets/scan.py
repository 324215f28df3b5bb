"""Secrets that their own form gives away. Every search is linear in the length of the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moot.secrets.escapes import Unescaped
from moot.secrets.formats import AWS_SECRET, B62, B64, PRIVATE_KEY, TOKENS, URL_PASSWORD, Kind
from moot.secrets.literals import Literals
from moot.secrets.looks import PLACEHOLDER, is_choppy, is_strong, is_typed, stands_in
from moot.secrets.words import Span, long_words, matches


class Secret(NamedTuple):
    spans: tuple[tuple[int, int], ...]
    """No span crosses a line break, so a private key has one for each line."""
    kind: Kind | None = None
    """None if it is worth masking, but too doubtful to report."""
    strong: bool = True
    """Whether it is too random to be guessed back from a hash."""


_PREFIXES = Literals({prefix for _, row, _ in TOKENS for prefix in row.split()})
_SAMPLE_USER = r"(?i)(?:my|your|some|test)?[_-]?user(?:name)?|foo|test|alice|bob"
_SAMPLE_HOST = r"(?i)(?:.*\.)?(?:example(?:\.(?:com|org|net))?|test|invalid)|host(?:name)?"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
_URL = (
    r"""://(?P<user>[^\s/:@"'`\[]{0,200}+):(?!\d+[/?#,])"""
    r"""(?P<password>[^\s/"'`]{1,300}|[\w/+=]{1,100})@(?!sha256:)(?P<host>[\w.-]+|[\[${<%])"""
)
_AWS_SECRET = (
    r"""(?i:aws.?secret|secret.?access)[\w-]{0,40}+(?:\\?["']\]?)?(?:: ?&?\w{1,20}(?= ?=))?"""
    r"""[ \t]{0,40}+(?:=>|[:=]=?)[ \t]{0,40}+(?:[bru]?\\?["'`])?([\w+/=-]{40})(?![\w+/=(.\[-])"""
)
_AWS_NAME_CHARS = 200
"""More than that pattern can match before the value."""
_RUN = rf"(?:(?<=\\[nr])|(?<![A-Za-z0-9+/\\])){B64}{{32,}}+(?:\\/{B64}*+)*+=*"
_BETWEEN = r"""(?:\\{1,2}[nr]|b(?=["'])|[+/]{1,3}(?=[\s"'])|-(?!--)|[\s"'`,.#*>\\]){1,80}+"""
_TAIL = rf"{_BETWEEN}({B64}{{4,}}+=*+|{B64}++=++)(?:(?<==)|(?:{_BETWEEN})?(?:-----END|\Z))"
_WRAPPED_TAIL = rf""".{{0,40}}\n.{{0,40}}?["']({B64}++=*+).{{0,40}}\n.{{0,40}}-----END"""


def scan(text: str, shown: Unescaped | None = None) -> list[Secret]:
    """Secrets may overlap, as when a token is also the password of a URL."""
    shown = shown or Unescaped(text)
    secrets = scan_as_written(text, shown.words if shown.text is text else None)
    if shown.text is not text:
        known = {secret.spans[0][0] for secret in secrets if secret.kind}
        for secret in scan_as_written(shown.text, shown.words):
            spans = tuple(shown.source(*span) for span in secret.spans)
            kind = None if spans[0][0] in known else secret.kind
            secrets.append(Secret(spans, kind, secret.strong))
    return secrets


def scan_as_written(text: str, words: list[Span] | None = None) -> list[Secret]:
    words = words or long_words(text)
    secrets = [*_tokens(text, words), *_keys(text, words)]
    lines = (
        text[max(start - _AWS_NAME_CHARS, 0) : end] for start, end in words if end - start >= 40
    )
    if any("secret" in line.lower() for line in lines):
        secrets += _aws_secrets(text)
    if "-----END" in text:
        secrets += _key_ends(text)
    if "://" in text and "@" in text:
        secrets += _url_passwords(text)
    return secrets


def _tokens(text: str, words: list[Span]) -> Iterator[Secret]:
    joined = " ".join({text[start:end] for start, end in words})
    present = {prefix for _, prefix in _PREFIXES.find(joined)}
    for kind, prefixes, rest in TOKENS if present else ():
        for prefix in filter(present.__contains__, prefixes.split()):
            start = re.escape(prefix)
            # Not inside a longer word, unless that is an escape such as \n or %20.
            apart = rf"(?:(?<!{B62}{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start}))"
            for found in re.finditer(f"{start}{apart}({rest})", text, re.ASCII):
                if not re.search(PLACEHOLDER, found[0]):
                    yield Secret((found.span(),), None if is_typed(found[1]) else kind)


def _url_passwords(text: str) -> Iterator[Secret]:
    for found in re.finditer(_URL, text):
        user, password, host = found.groups()
        if stands_in(password) or ("/" in password and not is_choppy(password)):
            continue
        strong = is_strong(password)
        kind = None if not strong and _for_show(user, password, host) else URL_PASSWORD
        yield Secret((found.span("password"),), kind, strong)
    for found in re.finditer(r"://([\w-]{20,}+)[:@]", text):  # A token can stand as the user.
        if is_strong(found[1]) and not stands_in(found[1]):
            yield Secret((found.span(1),))


def _for_show(user: str, password: str, host: str) -> bool:
    """Whether a URL is a sample, or reaches a developer's own machine."""
    if host in _LOCAL_HOSTS or (password == user and "." not in host):
        return True
    plain = not re.search(r"[A-Z\d]", re.sub("%..", "", password))
    sample_user = re.fullmatch(_SAMPLE_USER, user) and not is_choppy(password)
    return bool(re.fullmatch(_SAMPLE_HOST, host) and (plain or sample_user))


def _aws_secrets(text: str) -> Iterator[Secret]:
    for found in re.finditer(_AWS_SECRET, text):
        if is_choppy(found[1]) and not stands_in(found[1]):
            yield Secret((found.span(1),), AWS_SECRET)


def _keys(text: str, words: list[Span]) -> Iterator[Secret]:
    """Blocks of base64 under a private key's header, or under none: a hunk may begin within one."""
    for block in _blocks(text, words):
        (start, first_end), end = block[0], block[-1][1]
        first, before = text[start:first_end], text[max(start - 300, 0) : start]
        marks = re.findall("----[- ](BEGIN|END) ([A-Z0-9 ]+)", before)
        header = marks[-1][1] if marks and marks[-1][0] == "BEGIN" else ""
        private = "PRIVATE KEY" in header or "Private-Lines:" in before[-25:]  # PuTTY's way.
        if first in (first.lower(), first.upper()) or (header and not private):
            continue
        if private or _fills_a_line(text, start, first_end):
            tail = re.compile(_TAIL).match(text, end) or re.compile(_WRAPPED_TAIL).match(text, end)
            spans = (*block, tail.span(1)) if tail else tuple(block)
            yield Secret(spans, PRIVATE_KEY if private else None)


def _key_ends(text: str) -> Iterator[Secret]:
    """A hunk may also begin at a key's short last line."""
    last_line = rf"^[^\w\n]{{0,80}}?({B64}++=*){_BETWEEN}-----END [A-Z ]*PRIVATE KEY"
    for found in re.finditer(last_line, text, re.MULTILINE):
        if found[1].endswith("=") or (len(found[1]) >= 4 and is_choppy(found[1])):
            yield Secret((found.span(1),))


def _fills_a_line(text: str, start: int, end: int) -> bool:
    """Whether a run is as wide as keys are wrapped, with only punctuation around it."""
    before = text[max(start - 80, 0) : start].rpartition("\n")[2]
    after = text[end : end + 80].partition("\n")[0]
    return 64 <= end - start <= 77 and bool(re.fullmatch(r"(?:\\[nr]|b[\"']|\W)*+", before + after))


def _blocks(text: str, words: list[Span]) -> Iterator[list[tuple[int, int]]]:
    """Long runs of base64, grouped where they go on from one line to the next."""
    block: list[tuple[int, int]] = []
    for run in matches(_RUN, text, words, 32):
        if block and not _continues(text, *block[-1], run.start()):
            yield block
            block = []
        block.append(run.span())
    if block:
        yield block


def _continues(text: str, start: int, end: int, following: int) -> bool:
    """Only a string's syntax may part two runs, or after a full line, a call such as `append`."""
    between = text[end:following]
    wrapped = 64 <= end - start <= 77 and re.fullmatch(r".{0,40}\n.{0,40}", between)
    return bool(wrapped or re.fullmatch(_BETWEEN, between)) and "-----" not in between
