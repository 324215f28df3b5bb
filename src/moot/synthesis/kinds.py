"""Kinds of defect, so that "not thread-safe" meets "race" and neither meets "typo"."""

from functools import cache
from itertools import pairwise

from moot.synthesis.words import phrasing

# Each kind, and phrases of up to three words that name it. A phrase may name several.
_DEFECTS = {
    "access": """authorization, authorisation, unauthorized, unauthorised, unauthenticated, idor,
        no authentication, no auth, auth check, permission check, no permission, access control,
        ownership check, no ownership, privilege escalation, authentication bypass, auth bypass""",
    "await": "no await, unawaited, un awaited, floating promise, fire and forget",
    "blocking": "event loop, blocking call, blocking io, synchronous call, blocking sleep",
    "bounds": """off by one, out of bounds, out of range, index error, past end, beyond end,
        past last, beyond last, extra iteration, overrun, bounds check, buffer overflow, fencepost,
        one too many, one too few, last index""",
    "capture": "loop variable, late binding, closure captures",
    "case": "case sensitive, case sensitivity, case insensitive, lowercase, uppercase",
    "csrf": "csrf, xsrf, site request forgery",
    "deadlock": "deadlock, lock order",
    "deserialization": """deserialization, deserialisation, unpickle, rce, code execution,
        arbitrary code, untrusted data""",
    "empty": "empty, zero division, division by zero, divide by zero",
    "encoding": "encoding, charset, unicode, utf, non ascii",
    "expiry": "expiry, expiration, expired",
    "exposure": """sensitive data, sensitive information, information disclosure, pii, plaintext,
        plain text, cleartext, password logged, token logged, secret logged, logs password""",
    "hang": """no timeout, no deadline, timeout not set, no request timeout, hang, block forever,
        block indefinitely, wait forever""",
    "injection": """injection, inject, injectable, sqli, unsanitized, unsanitised, no sanitized,
        no sanitised, unescaped, no escaped, parameterized, parameterised, shell true, rce,
        code execution, arbitrary code, arbitrary command, arbitrary sql""",
    "inverted": "inverted, reversed, negated, backwards, flipped, swapped",
    "leak": """no closed, unclosed, left open, no released, no freed, resource leak, memory leak,
        connection leak, descriptor leak, handle leak, cursor leak, file leak, context manager""",
    "loop": "infinite loop, endless loop, loop forever, no terminate, infinite recursion",
    "mode": "world writable, world readable, insecure permissions, permissive mode, file mode",
    "mutable": "mutable default, shared between calls, shared across calls, default list",
    "null": """null, nil, none, nullable, npe, dereference, deref, may undefined, can undefined,
        possibly undefined, returns undefined, of undefined""",
    "overflow": "overflow, underflow, wraparound, wraps around",
    "precedence": "precedence, no parentheses, unparenthesized, unparenthesised",
    "precision": """rounding, unrounded, no rounded, precision, float arithmetic, inexact,
        floating point, fractional""",
    "race": """race, racy, atomic, atomically, thread safe, thread safety, threadsafe, no lock,
        unsynchronized, unsynchronised, no synchronization, no synchronisation, no mutex, toctou,
        lost update, concurrent access, concurrent writes, concurrent requests, concurrent calls""",
    "random": "predictable, guessable, insecure random, weak random, no cryptographically",
    "redirect": "open redirect, unvalidated redirect",
    "secret": """hardcoded secret, hardcoded credential, hardcoded password, hardcoded token,
        hardcoded key, hardcoded api key, coded secret, coded credential, coded password,
        coded token, coded key, coded api key, secret committed, credential committed,
        key committed, password hardcoded, key hardcoded, secret hardcoded, token hardcoded""",
    "signature": "signature no verified, signature verification, forge token, forged token",
    "slow": "quadratic, inefficient, table scan, query per, queries per, n 1 query, n 1 queries",
    "ssrf": "ssrf, side request forgery, internal hosts, internal network, internal services",
    "stale": "stale, no invalidated, cache invalidation, outdated",
    "status": "return code, returncode, exit status, exit code",
    "swallowed": """swallow, silently ignored, bare except, empty catch, errors ignored,
        exception ignored, ignores errors, hides errors, hides failures, error discarded""",
    "timezone": "timezone, time zone, utc, naive datetime, dst, daylight saving",
    "timing": "timing attack, constant time, timing side, timing leak",
    "tls": "tls, ssl, certificate, mitm, man in middle, verify false",
    "traversal": "traversal, arbitrary file, zip slip, escape directory",
    "unbounded": """unbounded, uncapped, unlimited, no limit, no size limit, no upper, no maximum,
        no cap, no bound, no eviction, no evicted, memory leak, out of memory, oom, into memory,
        exhaust memory, memory exhaustion""",
    "undefined": "undefined name, undefined variable, name error, reference error, no defined",
    "unfiltered": "no where, no filter, unfiltered",
    "unit": "wrong unit, unit mismatch, milliseconds, in seconds, as seconds",
    "weak hash": "md5, sha1, weak hash, insecure hash, weak password hash, unsalted, no salt",
    "xss": "xss, cross site scripting, script injection, html injection, unescaped, no escaped",
}
# These change nothing that the code does.
_HOUSEKEEPING = {
    "annotation": "type hint, type annotation, untyped",
    "documentation": """docstring, undocumented, documentation, no documented, should document,
        javadoc, jsdoc, no comment""",
    "duplication": "duplicated code, duplicate code, code duplication, duplicated logic",
    "layout": """trailing whitespace, line too long, line length, long line, blank line, code style,
        nit, nitpick, cosmetic""",
    "magic": "magic number, magic string, named constant",
    "naming": "naming convention, rename, descriptive, name unclear, unclear name, misleading name",
    "typo": "typo, misspelled, misspelt, spelling, grammar",
    "untested": "untested, no test, test coverage",
    "unused": "unused, no used, dead code",
}

# The mark keeps a kind apart from the word that it is named after.
HOUSEKEEPING = frozenset(f"#{kind}" for kind in _HOUSEKEEPING)
FREQUENT = HOUSEKEEPING | {"#null"}
"""Two of these within a few lines are as likely two defects as one."""


def kinds(text: str) -> frozenset[str]:
    words, named = phrasing(text), _named()
    phrases = [*zip(words), *pairwise(words), *zip(words, words[1:], words[2:], strict=False)]
    return frozenset(kind for phrase in named.keys() & phrases for kind in named[phrase])


@cache
def _named() -> dict[tuple[str, ...], list[str]]:
    named: dict[tuple[str, ...], list[str]] = {}
    for kind, phrases in (_DEFECTS | _HOUSEKEEPING).items():
        for phrase in phrases.split(","):
            named.setdefault(tuple(phrasing(phrase)), []).append(f"#{kind}")
    return named
