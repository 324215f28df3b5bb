"""How much a value looks like a secret, whatever stands around it."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

MASK = "MASKED_SECRET"


class Look(IntEnum):
    NONE = 0
    """A placeholder, a reference to a secret, or a setting: `${PASSWORD}`, `/run/pw`, `true`."""
    PLAIN = 1
    """Words or a number: `hunter`, `my-app-2`, `Ed25519PrivateKey`."""
    MIXED = 2
    """Letters with a digit or a symbol: `hunter2`, `test-1234`."""
    CHOSEN = 3
    """What people make of a password policy: `Summer2024`, `hunter22`."""
    RANDOM = 4


# Patterns stay text until a text needs them; `re` keeps what it has compiled.
PLACEHOLDER = (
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
_REFERENCE = (
    r"://|^(?:[~.]{0,2}/|[A-Za-z]:\\|\$[a-z_]\w*[./\[:-]|[!&*@:][a-z_]+$|![A-Z][a-z]|<[%?]|#\{)"
    r"|\$\([a-zA-Z]|\{%|^<[a-z_-]+$|^<.*>$|^#:|^-----|^\{.*\}$|^[\w.+-]+@[\w-]+\.[a-z.]+$|^[A-Z]+(?:_[A-Z]+\d?)+$"
    r"|^[\w/.-]+\.(?:txt|json|ya?ml|pem|key|crt|html?|py|[jt]s|rb|go|sh|md|env)$"
)
_SETTING = (
    r"(?i)true|false|yes|off|null|nil|none|undefined|empty|required|optional|always|never|default"
    r"|auto|inherit|include|omit|same-origin|str|string|text|number|object|function|hidden|unset"
    r"|all|enabled|disabled|\d{1,3}|0x[0-9a-f]{1,16}|[=^~]?\d{1,3}(?:\.\d{1,3}){1,2}"
)
# Names that are spelled as oddly as noise, and that a review of security turns on.
_TERMS = (
    r"(?i)pbkdf2|hmac|hkdf|sha[_-]?\d+|md5|aes[_-]?\d*|rsa|ecd(?:sa|h)|pkcs\d+|(?:base|b)(?:32|64)"
    r"|utf-?\d+(?:mb4)?|x\.?509|(?:ed|x)25519|oauth\d?|argon2(?:id)?"
    r"|(?:u?int|float|[iuf])(?:8|16|32|64)"
    r"|[hrep]s?-?(?:256|384|512)k?|a(?:128|192|256)(?:gcm|cbc)?(?:kw)?"
    r"|jw[tkes]|https?|xml|json|csrf|tls|ssl|sql|gcm"
    r"|cbc|i18n|l10n|k8s|a11y|oaep|pbes2|chacha20|poly1305|(?<![a-z])v\d+|\d{4}-\d\d-\d\dT[\d:.]+Z?"
    r"|-\d{1,3}(?:\.\d{1,3})+"
)
# After each letter, those that follow it in 98% of the pairs in English names.
_FOLLOWERS = """
    abcdfgiklmnprstuvwxy baceijlorsuy cacehiklorstu dadeilorsuy eabcdefgilmnopqrstvwxy faefilorstu
    gaehilnorsu haeiortu iabcdefgklmnoprstvxz jeou keins ladefilopstuy mabeimopsu nacdefgiklnopstuvy
    oabcdefgiklmnoprstuvw paeiloprstuy qu racdefgiklmnoprstuvwy saceghiklmnopstuwy
    tacdefhilmoprstuwy uabcdefgilmnprst vaeio waehinors xaceipt yinopst ze
"""
# A capital after a small letter begins a new word, which counts as odd.
_COMMON_PAIRS = {
    spelled(row[0] + letter)
    for row in _FOLLOWERS.split()
    for letter in row[1:]
    for spelled in (str.lower, str.title, str.upper)
}
_ENOUGH = 120
"""Characters by which a longer value is judged."""


def look(value: str) -> Look:
    return Look.NONE if MASK in value else _look(value[:_ENOUGH])


@lru_cache(4096)
def is_at_least(value: str, least: Look) -> bool:
    """Most words in code fall short of `CHOSEN` by a sign that takes a tenth of the time to see."""
    start = value[:_ENOUGH]
    if least is Look.RANDOM or (least is Look.CHOSEN and not re.search(r"\d", start)):
        odd, pairs = _odd_pairs(start)
        if odd < max(pairs / 3, 3) and not (start.isalnum() and _is_jumbled(start)):
            return False
    return look(value) >= least


@lru_cache(4096)
def _look(value: str) -> Look:
    bare = re.sub(_TERMS, "_", value)
    odd, pairs = _odd_pairs(bare)
    # A long draw from the whole keyboard may hold anything, even what looks like a template.
    if pairs >= 20 and odd >= 0.72 * pairs and len({*value}) >= 20 and not _is_pattern(value):
        return Look.NONE if re.search(f"://|{PLACEHOLDER}", value) else Look.RANDOM
    if stands_in(value) or re.search(_REFERENCE, value) or re.fullmatch(_SETTING, value):
        return Look.NONE
    if _is_pattern(value):
        return Look.PLAIN
    runs = [len(run) for run in re.findall(r"[^\s_./:-]+", value)]
    solid = sum(map(str.isalnum, value)) >= 0.65 * len(value)
    numeric = re.search(r"[A-Za-z][^\w\s/:=]?(?:\d|[_.-]\d{3})|\d[^\w\s/:=.-]?[A-Za-z]", bare)
    oddest = max((0.47 if numeric or pairs >= 16 else 0.6) * pairs, 5)
    jumbled = value.isalnum() and _is_jumbled(bare)
    if solid and pairs >= 7 and (odd >= oddest or jumbled) and (max(runs) >= 7 or min(runs) >= 4):
        return Look.RANDOM
    symbol = re.search(r"[!@#$%^&*?+=~]", bare)
    # A lone digit after several words numbers a variable: `new_password1`.
    numbered = re.fullmatch(
        r"\D*(?:[_.-]|[a-z][A-Z])\D*\d?\D*|\D*\d[A-Z_]\D*|[a-z]+\d+(?:[A-Z][a-z]+){2,}", bare
    )
    worded = len(value) >= 6 and re.search(r"[^\W\d_]", value)
    if not (worded and (symbol or (numeric and not (numbered and odd < 0.35 * pairs + 1)))):
        return Look.PLAIN
    varied = re.search(r"[!@#$%&*]|[a-z].*[A-Z]|[A-Z].*[a-z]|^[a-z]+\d\d+$|\d[a-z]+\d", bare)
    chosen = numeric and varied and solid and re.fullmatch(r"[^\W_][\w!@#$%^&*.-]{7,}", value)
    return Look.CHOSEN if chosen and len(runs) <= 3 else Look.MIXED


def _odd_pairs(value: str) -> tuple[int, int]:
    """How many neighbouring characters are unlike those of a name, and out of how many."""
    trimmed = re.sub(r"(?<=[a-z]{3})\W+$|^\W+", "", value)
    pairs = re.findall(r"(?=([A-Za-z][!-,0-9;-^`-~]|[!-,0-9;-^`-~][A-Za-z]))", trimmed)
    return len(pairs) - sum(map(_COMMON_PAIRS.__contains__, pairs)), len(pairs)


def _is_jumbled(value: str) -> bool:
    return 10 <= len(value) < 2.5 * len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value))


def _is_pattern(value: str) -> bool:
    return bool(re.search(r"a-z|A-Z|0-9|\\[dwsb]|\(\?[:=!<]|%[sdv].*%[sdv]", value))


def stands_in(value: str) -> bool:
    return bool(re.search(f"{PLACEHOLDER}|{_TEMPLATE}", value) or re.fullmatch(_STAND_IN, value))


def is_typed(value: str) -> bool:
    """Whether someone ran along the alphabet, or wrote words, to fill a token's length."""
    steps = sum(ord(b) - ord(a) in (0, 1) for a, b in pairwise(value[: _ENOUGH * 10].lower()))
    return steps > 0.7 * len(value) or bool(re.fullmatch("[a-z_-]+", value))


def is_choppy(value: str) -> bool:
    """Names are made of words; random text changes case, or to digits, every other character.

    Masks and fingerprints rest on this, and ids on them, so it must keep its answers.
    """
    count = total = 0
    for piece in re.finditer(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\w./:-]", value):
        if len(piece[0]) >= 20:
            return True
        count, total = count + 1, total + len(piece[0])
    return total < 3.2 * count


def is_strong(value: str) -> bool:
    """Whether it is too random to be guessed back from a hash."""
    return len(value) >= 24 and is_choppy(value)
