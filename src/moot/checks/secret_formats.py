"""Where the secrets in a text are. Every search is linear in the length of the text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from moot.findings import Severity

MASK = "MASKED_SECRET"


class Kind(NamedTuple):
    rule: str
    name: str
    severity: Severity = Severity.CRITICAL


class Secret(NamedTuple):
    spans: tuple[tuple[int, int], ...]
    """None crosses a line break, so a private key has one for each line."""
    kind: Kind | None = None
    """None if it is worth masking, but too doubtful to report."""
    strong: bool = True
    """Whether it is too random to be guessed back from a hash."""


_B62 = "[A-Za-z0-9]"
_B64 = "[A-Za-z0-9+/]"
_URL64 = "[A-Za-z0-9_-]"

# The kind, how such a token begins, and a pattern for the rest of it.
_TOKENS: tuple[tuple[Kind | None, str, str], ...] = (
    (Kind("age-key", "An age secret key"), "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    (Kind("anthropic-key", "An Anthropic API key"), "sk-ant-", rf"[a-z]+\d\d-{_URL64}{{20,}}"),
    (Kind("aws-key", "An AWS access key"), "AKIA ASIA", f"[A-Z0-9]{{16}}(?!{_B62})"),
    (Kind("databricks-token", "A Databricks token"), "dapi", r"[a-f0-9]{32}\b"),
    (Kind("digitalocean-token", "A DigitalOcean token"), "dop_v1_ doo_v1_ dor_v1_", "[a-f0-9]{64}"),
    (Kind("docker-token", "A Docker Hub token"), "dckr_pat_", f"{_URL64}{{27,}}"),
    (Kind("github-token", "A GitHub token"), "ghp_ gho_ ghu_ ghs_ ghr_", f"{_B62}{{36,}}"),
    (Kind("github-token", "A GitHub token"), "github_pat_", r"\w{60,}"),
    (Kind("gitlab-token", "A GitLab token"), "glpat- gldt- glrt- glptt-", r"[\w-]{20,}(?:\.\w+)*"),
    (Kind("google-key", "A Google API key"), "AIza", f"{_URL64}{{35}}(?!{_URL64})"),
    (Kind("google-oauth", "A Google OAuth secret"), "GOCSPX- ya29.", r"[\w-][\w.-]{26,}[\w-]"),
    (Kind("grafana-token", "A Grafana token"), "glsa_", f"{_B62}{{32}}_[A-Fa-f0-9]{{8}}"),
    (Kind("groq-key", "A Groq API key"), "gsk_", f"{_B62}{{48,}}"),
    (Kind("huggingface-token", "A Hugging Face token"), "hf_", f"{_B62}{{34,}}"),
    (Kind("linear-key", "A Linear API key"), "lin_api_", f"{_B62}{{40,}}"),
    (Kind("npm-token", "An npm token"), "npm_", f"{_B62}{{36,}}"),
    (Kind("openai-key", "An OpenAI API key"), "sk-proj- sk-svcacct- sk-admin-", f"{_URL64}{{40,}}"),
    (Kind("openrouter-key", "An OpenRouter API key"), "sk-or-v1-", "[a-f0-9]{64}"),
    (Kind("api-key", "An API key"), "sk- pplx- xai-", f"{_B62}{{32,}}"),
    (Kind("pypi-token", "A PyPI token"), "pypi-AgE", f"{_URL64}{{50,}}"),
    (Kind("rubygems-key", "A RubyGems API key"), "rubygems_", "[a-f0-9]{48}"),
    (Kind("sendgrid-key", "A SendGrid API key"), "SG.", rf"{_URL64}{{22}}\.{_URL64}{{43}}"),
    (Kind("sentry-token", "A Sentry token"), "sntrys_ sntryu_", r"[\w+/=]{64,}"),
    (Kind("shopify-token", "A Shopify token"), "shpat_ shpca_ shppa_ shpss_", "[a-fA-F0-9]{32}"),
    (Kind("slack-token", "A Slack token"), "xoxb- xoxp- xoxa- xoxs- xoxe- xapp-", r"\d[\w-]{20,}"),
    (Kind("slack-webhook", "A Slack webhook"), "hooks.slack.com/services/", r"T[\w/]{40,}"),
    (Kind("stripe-key", "A Stripe secret key"), "sk_live_ rk_live_ whsec_", f"{_B62}{{20,}}"),
    (Kind("vault-token", "A Vault token"), "hvs. hvb.", f"{_URL64}{{90,}}"),
    # Most of those in code have expired, or were made for a test.
    (
        Kind("jwt", "A JSON Web Token", Severity.MEDIUM),
        "eyJ",
        r"(?<![_-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}",
    ),
    (None, "sk_test_ rk_test_", f"{_B62}{{20,}}"),
)
_AWS_SECRET = Kind("aws-secret", "An AWS secret key")
_PRIVATE_KEY = Kind("private-key", "A private key")
_URL_PASSWORD = Kind("url-password", "A password in a URL", Severity.HIGH)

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
_STAND_IN = r"(?i)(?:my|your|the|some|db|test|user)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|key)"
_URL = (
    r"""://(?P<user>[^\s/:@"'`\[]{0,200}+):(?!\d+[/?#,])"""
    r"""(?P<password>[^\s/"'`]{1,300}|[\w/+=]{1,100})@(?!sha256:)(?P<host>[\w.-]+|[\[${<%])"""
)
_KEYWORDS = "passw passphrase pwd secret token key credential bearer basic"
_ASSIGNED = (
    r"""[\w-]{1,40}+(?:\\?["']\]?)?(?:: ?&?\w{1,20}(?= ?=))? {0,40}(?:[:=]=?|=>) {0,40}"""
    r"""(?:[bru]?\\?["'`](?P<quoted>[^\s"'`\\]{8,}+)\\?["'`]"""
    r"""|(?P<bare>[\w+/~!@#%^*-]{12,}+=*+)(?![(.\[]))"""
    r"|(?i:bearer|basic) (?P<header>[\w.~+/=-]{16,}+)"
)
_RUN = rf"(?:(?<=\\[nr])|(?<![A-Za-z0-9+/\\])){_B64}{{32,}}+(?:\\/{_B64}*+)*+=*"
_BETWEEN = r"""(?:\\{1,2}[nr]|b(?=["'])|[+/]{1,3}(?=[\s"'])|-(?!--)|[\s"'`,.#*>\\]){1,80}+"""
_TAIL = rf"{_BETWEEN}({_B64}{{4,}}+=*+|{_B64}++=++)(?:(?<==)|(?:{_BETWEEN})?(?:-----END|\Z))"


def scan(text: str) -> Iterator[Secret]:
    """Secrets may overlap, as when a token is also the password of a URL."""
    # Tokens and keys are long words, and most text has few of those to search.
    long_words = " ".join([word for word in text.split() if len(word) >= 20])
    yield from _tokens(text, long_words)
    yield from _url_passwords(text)
    yield from _assigned(text)
    if re.search(_RUN, long_words):
        yield from _keys(text)
    if "-----END" in text:
        yield from _key_ends(text)


def _tokens(text: str, long_words: str) -> Iterator[Secret]:
    for kind, prefixes, rest in _TOKENS:
        for prefix in (prefix for prefix in prefixes.split() if prefix in long_words):
            start = re.escape(prefix)
            # Not inside a longer word, unless that is an escape such as \n or %20.
            apart = rf"(?:(?<!{_B62}{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start}))"
            for found in re.finditer(f"{start}{apart}({rest})", text, re.ASCII):
                if not re.search(_PLACEHOLDER, found[0]):
                    yield Secret((found.span(),), None if _typed(found[1]) else kind)


def _url_passwords(text: str) -> Iterator[Secret]:
    for found in re.finditer(_URL, text) if "://" in text and "@" in text else ():
        user, password, host = found.groups()
        if _stands_in(password) or ("/" in password and not _random(password)):
            continue
        strong = _strong(password)
        local = host in ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
        development = (local and not strong) or (password == user and "." not in host)
        yield Secret((found.span("password"),), None if development else _URL_PASSWORD, strong)


def _assigned(text: str) -> Iterator[Secret]:
    """Values that are known for secrets only by the name that they are given."""
    lowered = text.encode("ascii", "replace").lower()  # Unlike str.lower, this keeps positions.
    for keyword in _KEYWORDS.encode().split():
        for mention in re.finditer(keyword, lowered):
            found = re.compile(_ASSIGNED).match(text, mention.start())
            if not (found and found.lastgroup):
                continue
            value, span = found[found.lastgroup], found.span(found.lastgroup)
            name = lowered[max(mention.start() - 10, 0) : span[0]]
            if _is_secret(name, value, quoted=found.lastgroup == "quoted"):
                aws = len(value) == 40 and re.search(b"aws.?secret|secret.?access", name)
                yield Secret((span,), _AWS_SECRET if aws else None, _strong(value))


def _is_secret(name: bytes, value: str, *, quoted: bool) -> bool:
    if b"public" in name or "://" in value or _stands_in(value):
        return False
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if quoted and re.search(b"passw|passphrase|pwd", name):
        return _random(value) or (mixed and not re.search("[_./]", value))
    # Most things called a key open nothing.
    vague = not re.search(b"pass|pwd|secret|token|cred|api|access|priv", name)
    return len(value) >= (20 if vague or not mixed else 12) and _random(value)


def _keys(text: str) -> Iterator[Secret]:
    """Blocks of base64 under a private key's header, or under none: a hunk may begin within one."""
    for block in _blocks(text):
        (start, first_end), end = block[0], block[-1][1]
        first, before = text[start:first_end], text[max(start - 300, 0) : start]
        marks = re.findall("----[- ](BEGIN|END) ([A-Z0-9 ]+)", before)
        header = marks[-1][1] if marks and marks[-1][0] == "BEGIN" else ""
        private = "PRIVATE KEY" in header
        if first in (first.lower(), first.upper()) or (header and not private):
            continue
        if private or _fills_a_line(text, start, first_end):
            tail = re.compile(_TAIL).match(text, end)
            spans = (*block, tail.span(1)) if tail else tuple(block)
            yield Secret(spans, _PRIVATE_KEY if private else None)


def _key_ends(text: str) -> Iterator[Secret]:
    """A hunk may also begin at a key's short last line."""
    last_line = rf"^\W{{0,80}}?({_B64}++=*){_BETWEEN}-----END [A-Z ]*PRIVATE KEY"
    for found in re.finditer(last_line, text, re.MULTILINE):
        if found[1].endswith("=") or (len(found[1]) >= 4 and _random(found[1])):
            yield Secret((found.span(1),))


def _fills_a_line(text: str, start: int, end: int) -> bool:
    """Whether a run is as wide as keys are wrapped, with only punctuation around it."""
    before = text[max(start - 80, 0) : start].rpartition("\n")[2]
    after = text[end : end + 80].partition("\n")[0]
    return 64 <= end - start <= 77 and bool(re.fullmatch(r"(?:\\[nr]|b[\"']|\W)*+", before + after))


def _blocks(text: str) -> Iterator[list[tuple[int, int]]]:
    """Long runs of base64, grouped where only line breaks and a string's syntax part them."""
    block: list[tuple[int, int]] = []
    for run in re.finditer(_RUN, text):
        if block and not re.compile(_BETWEEN).fullmatch(text, block[-1][1], run.start()):
            yield block
            block = []
        block.append(run.span())
    if block:
        yield block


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


def _strong(value: str) -> bool:
    return len(value) >= 24 and _random(value)
