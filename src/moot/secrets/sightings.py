"""The secrets in a file that are sure enough to report."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from moot.change.credentials import is_runnable, named_for_credentials
from moot.findings import Severity
from moot.secrets import names
from moot.secrets.formats import CREDENTIAL, Kind
from moot.secrets.looks import Look, is_strong, is_typed, look
from moot.secrets.scan import Secret, scan
from moot.syntax import is_test


class Sighting(NamedTuple):
    kind: Kind
    value: str
    strong: bool
    lines: list[int]
    public: bool
    """Whether it is an identifier that its issuer means clients to carry."""


_PUBLIC_NAME = r"(?i)public|publishable|anon|site_?key|^(?:vite|react_app|vue_app|gatsby)_"
# Google gives one form of key to browsers, apps and servers, so only its use tells them apart.
_CLIENT_KEY = (
    r"(?i)auth_?domain|firebase|messaging_?sender|mobilesdk_app_id|GOOGLE_APP_ID|current_key"
    r"|maps\.googleapis|android\.geo|GMSServices"
)
_SERVER_KEY = r"(?i)gemini|genai|generative|server|secret"
_SEALED = r"ENC[\[(]|encrypted:|!?vault|\$ANSIBLE|\$(?:2[aby]|argon2\w*|apr1|[156y])\$|\{cipher\}"
_FOR_DEVELOPMENT = r"(?i)[._-](?:test(?:ing)?|dev(?:elopment)?|ci|e2e)\b|(?:^|/)(?:examples?|docs)/"


def sightings(path: str, text: str, first_line: int = 1) -> Iterator[Sighting]:
    secrets = scan(text)
    if named_for_credentials(path):
        secrets += _credentials(path, text, secrets)
    reported = sorted((it for it in secrets if it.kind), key=lambda secret: secret.spans)
    breaks = [found.end() for found in re.finditer("\n", text)] if reported else []
    done = 0
    for spans, kind, strong in reported:
        if kind and spans[0][0] >= done:  # A token that is a URL's password is one secret.
            value = "".join(text[first:last] for first, last in spans)
            lines = [first_line + bisect_right(breaks, first) for first, _ in spans]
            yield Sighting(kind, value, strong, lines, _is_public(kind, path, text, spans[0][0]))
            done = spans[-1][1]


def _is_public(kind: Kind, path: str, text: str, start: int) -> bool:
    before = text[max(start - 60, 0) : start].rpartition("\n")[2]
    name = "".join(re.findall(r"\w+", before)[-1:])
    if kind.rule == "aws-key":  # A signed URL names the key, and holds only a signature.
        return before.lower().endswith(("x-amz-credential=", "awsaccesskeyid="))
    if kind.rule == "google-key":
        around = f"{path} {text[max(start - 400, 0) : start + 400]}"
        for_clients = re.search(_CLIENT_KEY, around) or re.search(_PUBLIC_NAME, name)
        return bool(for_clients) and not re.search(_SERVER_KEY, name)
    if kind.rule == CREDENTIAL.rule:
        published = re.search(_PUBLIC_NAME, name) or text.startswith(("pk_", "pk."), start)
        return bool(published) and not re.search("(?i)pass|secret|private", name)
    return False


def _credentials(path: str, text: str, known: list[Secret]) -> list[Secret]:
    """In a file that is named for credentials, a telling name is enough to report a value."""
    if "encryptedData:" in text:  # A sealed Kubernetes secret.
        return []
    least = Look.CHOSEN if is_runnable(path, text) else Look.PLAIN
    grave = Look.RANDOM if is_test(path) or re.search(_FOR_DEVELOPMENT, path) else Look.MIXED
    taken = sorted(span for secret in known for span in secret.spans)
    found = []
    for (start, end), sure in _values(path, text):
        value, nearest = text[start:end], bisect_right(taken, (end, 0)) - 1
        if nearest >= 0 and taken[nearest][1] > start:
            continue
        if look(value) >= least and not re.match(_SEALED, value):
            blocks = sure and look(value) >= grave and not (len(value) > 9 and is_typed(value))
            kind = CREDENTIAL if blocks else CREDENTIAL._replace(severity=Severity.MEDIUM)
            found.append(Secret(((start, end),), kind, is_strong(value)))
    return found


def _values(path: str, text: str) -> Iterator[tuple[names.Span, bool]]:
    """Each value under a telling name, and whether that name can only mean a credential."""
    if PurePosixPath(path).name == ".pgpass":
        rows = re.finditer(r"(?m)^(?:[^#:\n]++:){4}(\S+)", text)
        yield from ((row.span(1), True) for row in rows)
    for cue in names.cues(text):
        describes = re.search(r"(?i)(?:id|name|hash|url|file|path|type|version|prefix)$", cue.name)
        if cue.sort != "login" and not describes:
            span = names.assigned(text, cue, literal=True)
            if span and (cue.last or look(text[slice(*span)]) >= Look.CHOSEN):
                yield span, cue.sort != "key"
