"""Where the secrets in a text are. Every search is linear in the length of the text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from moot.secrets.formats import AWS_SECRET, B62, B64, PRIVATE_KEY, TOKENS, URL_PASSWORD, Kind

MASK = "MASKED_SECRET"


class Secret(NamedTuple):
    spans: tuple[tuple[int, int], ...]
    """No span crosses a line break, so a private key has one for each line."""
    kind: Kind | None = None
    """None if it is worth masking, but too doubtful to report."""
    strong: bool = True
    """Whether it is too random to be guessed back from a hash."""


# Patterns stay text until a text needs them; `re` keeps what it has compiled.
_PLACEHOLDER = (
    rf"{MASK}|(?i:example|placeholder|redacted|change.?me|x{{6}})|(.)\1{{11}}"
    r"|(?<![A-Za-z0-9])(?i:your|dummy|fake|sample)(?![a-z0-9])|YOUR[A-Z_]{3}"
    # The sample token of jwt.io.
    r"|\.eyJzdWIiOiIxMjM0NTY3ODkw"
)
_TEMPLATE = (
    r"\$\{|\{\{|\{[\w.()\[\]]*\}|<[\w-]+>|%\(\w+\)s|^\$[({]"
    r"|^(?:\$[A-Z_][A-Z0-9_]*|\$[A-Za-z_]+|\$\d|%\w|%\w+%|\[\w+\]|[\W_]+|[xX]+)$"
)
_STAND_IN = (
    r"(?i)(?:(?:my|your|the|some|db|test|user|api|access)[_-]?){0,2}"
    r"(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:[_-]?here)?|foo|bar|foobar|test|.{1,2}"
)
_SAMPLE_USER = r"(?i)(?:my|your|some|test)?[_-]?user(?:name)?|foo|test|alice|bob"
_SAMPLE_HOST = r"(?i)(?:.*\.)?(?:example(?:\.(?:com|org|net))?|test|invalid)|host(?:name)?"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
_URL = (
    r"""://(?P<user>[^\s/:@"'`\[]{0,200}+):(?!\d+[/?#,])"""
    r"""(?P<password>[^\s/"'`]{1,300}|[\w/+=]{1,100})@(?!sha256:)(?P<host>[\w.-]+|[\[${<%])"""
)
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
_RUN = rf"(?:(?<=\\[nr])|(?<![A-Za-z0-9+/\\])){B64}{{32,}}+(?:\\/{B64}*+)*+=*"
_BETWEEN = r"""(?:\\{1,2}[nr]|b(?=["'])|[+/]{1,3}(?=[\s"'])|-(?!--)|[\s"'`,.#*>\\]){1,80}+"""
_TAIL = rf"{_BETWEEN}({B64}{{4,}}+=*+|{B64}++=++)(?:(?<==)|(?:{_BETWEEN})?(?:-----END|\Z))"
_WRAPPED_TAIL = rf""".{{0,40}}\n.{{0,40}}?["']({B64}++=*+).{{0,40}}\n.{{0,40}}-----END"""


def scan(text: str) -> list[Secret]:
    """Secrets may overlap, as when a token is also the password of a URL."""
    lowered = text.encode("ascii", "replace").lower()  # Unlike str.lower, this keeps positions.
    mentions = [mention.start() for mention in re.finditer(_KEYWORDS, lowered)]
    secrets = list(_assigned(text, lowered, mentions))
    # Tokens and keys are long words, and most text has few of those to search.
    if long_words := " ".join([word for word in text.split() if len(word) >= 20]):
        secrets += _tokens(text, long_words)
    if re.search(_RUN, long_words):
        secrets += _keys(text)
    if "-----END" in text:
        secrets += _key_ends(text)
    if "://" in text and "@" in text:
        secrets += _url_passwords(text)
    if cues := sorted([*mentions, *(end for secret in secrets for _, end in secret.spans)]):
        secrets += _random_words(text, cues)
    return secrets


def _tokens(text: str, long_words: str) -> Iterator[Secret]:
    for kind, prefixes, rest in TOKENS:
        for prefix in (prefix for prefix in prefixes.split() if prefix in long_words):
            start = re.escape(prefix)
            # Not inside a longer word, unless that is an escape such as \n or %20.
            apart = rf"(?:(?<!{B62}{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start}))"
            for found in re.finditer(f"{start}{apart}({rest})", text, re.ASCII):
                if not re.search(_PLACEHOLDER, found[0]):
                    yield Secret((found.span(),), None if _typed(found[1]) else kind)


def _url_passwords(text: str) -> Iterator[Secret]:
    for found in re.finditer(_URL, text):
        user, password, host = found.groups()
        if _stands_in(password) or ("/" in password and not _random(password)):
            continue
        strong = _strong(password)
        kind = None if not strong and _for_show(user, password, host) else URL_PASSWORD
        yield Secret((found.span("password"),), kind, strong)
    for found in re.finditer(r"://([\w-]{20,}+)[:@]", text):  # A token can stand as the user.
        if _strong(found[1]) and not _stands_in(found[1]):
            yield Secret((found.span(1),))


def _for_show(user: str, password: str, host: str) -> bool:
    """Whether a URL is a sample, or reaches a developer's own machine."""
    if host in _LOCAL_HOSTS or (password == user and "." not in host):
        return True
    plain = not re.search(r"[A-Z\d]", re.sub("%..", "", password))
    sample_user = re.fullmatch(_SAMPLE_USER, user) and not _random(password)
    return bool(re.fullmatch(_SAMPLE_HOST, host) and (plain or sample_user))


def _assigned(text: str, lowered: bytes, mentions: list[int]) -> Iterator[Secret]:
    """Values that are known for secrets only by the name that they are given."""
    assignment = re.compile(_ASSIGNED)
    for start in mentions:
        if (found := assignment.match(text, start)) and found.lastgroup:
            value, span = found[found.lastgroup], found.span(found.lastgroup)
            name = lowered[max(start - 10, 0) : span[0]]
            if _is_secret(name, value, quoted=found.lastgroup == "quoted"):
                aws = len(value) == 40 and re.search(b"aws.?secret|secret.?access", name)
                yield Secret((span,), AWS_SECRET if aws else None, _strong(value))


def _is_secret(name: bytes, value: str, *, quoted: bool) -> bool:
    if "://" in value or _stands_in(value):
        return False
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if re.search(rb"(?:passw(?:or)?d|passphrase|pwd)\W*$", name):
        # People choose passwords, so they need not be random, only unlike a name or a path.
        if quoted:
            return _random(value) or ((mixed or len(value) >= 16) and not re.search("[_./]", value))
        if mixed and not re.search("(?i)[_/]|passw", value):
            return True
    # Most things called a key open nothing.
    vague = not re.search(b"pass|pwd|secret|token|cred|api|access|priv", name)
    return len(value) >= (20 if vague or not mixed else 12) and _random(value)


def _random_words(text: str, cues: list[int]) -> Iterator[Secret]:
    """Those soon after a keyword or another secret, in any syntax, as a key follows its id."""
    opening, rest = re.compile(_OPENING), re.compile(r"[\w+/-]*=*")
    done = 0
    for cue in cues:
        done, limit = max(done, cue), cue + _REACH
        while found := opening.search(text, done, limit):
            start, done = found.start(), next(rest.finditer(text, found.end())).end()
            word, is_code = text[start:done], text.startswith(("(", ".", "["), done)
            if not is_code and _jumbled(word) and not _stands_in(word):
                limit = done + _REACH
                yield Secret(((start, done),), strong=_strong(word))


def _keys(text: str) -> Iterator[Secret]:
    """Blocks of base64 under a private key's header, or under none: a hunk may begin within one."""
    for block in _blocks(text):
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
        if found[1].endswith("=") or (len(found[1]) >= 4 and _random(found[1])):
            yield Secret((found.span(1),))


def _fills_a_line(text: str, start: int, end: int) -> bool:
    """Whether a run is as wide as keys are wrapped, with only punctuation around it."""
    before = text[max(start - 80, 0) : start].rpartition("\n")[2]
    after = text[end : end + 80].partition("\n")[0]
    return 64 <= end - start <= 77 and bool(re.fullmatch(r"(?:\\[nr]|b[\"']|\W)*+", before + after))


def _blocks(text: str) -> Iterator[list[tuple[int, int]]]:
    """Long runs of base64, grouped where they go on from one line to the next."""
    block: list[tuple[int, int]] = []
    for run in re.finditer(_RUN, text):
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


def _stands_in(value: str) -> bool:
    return bool(re.search(f"{_PLACEHOLDER}|{_TEMPLATE}", value) or re.fullmatch(_STAND_IN, value))


def _typed(value: str) -> bool:
    """Whether someone ran along the alphabet, or wrote words, to fill a token's length."""
    steps = sum(ord(b) - ord(a) in (0, 1) for a, b in pairwise(value.lower()))
    return steps > 0.7 * len(value) or bool(re.fullmatch("[a-z_-]+", value))


def _random(value: str) -> bool:
    """Names are made of words; random text changes case, or to digits, every other character."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\w./:-]", value)
    lengths = [len(piece) for piece in pieces]
    return sum(lengths) < 3.2 * len(lengths) or max(lengths, default=0) >= 20


def _jumbled(value: str) -> bool:
    """Stricter than `_random`, for when there is no assignment to go by."""
    longest = max(re.findall(f"{B62}+", value), key=len, default="")
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", longest)
    cased = longest not in (longest.lower(), longest.upper())
    return len(longest) >= 14 and cased and len(longest) < 2.6 * len(pieces)


def _strong(value: str) -> bool:
    return len(value) >= 24 and _random(value)
