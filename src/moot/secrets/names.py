"""Values that are known for secrets only by a telling name near them, in any syntax.

The closer a value is tied to the name, the less it has to look like a secret. A literal that is
assigned to a password may be any word; a word that is merely near one must look chosen or random.
Each name is followed for a bounded distance, so the search is linear in the length of the text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from string import ascii_letters, digits
from typing import NamedTuple

from moot.secrets.literals import Literals
from moot.secrets.looks import MASK, Look, is_at_least, look
from moot.secrets.words import Span as Span
from moot.secrets.words import matches


class Cue(NamedTuple):
    """A telling word, from its start to the end of the name that holds it."""

    start: int
    end: int
    sort: str
    name: str
    """The whole name."""
    last: bool
    """Whether the word ends the name: `db_password`, but not `password_label`."""


# By what is named: a password, a token, a call that takes one, or a word that seldom means either.
_WORDS = {
    "password": r"pass(?:[_-]?(?:word|phrase|code)|wd|wort)?|pwd?|psk|secret(?:[_-]?key(?:_base)?)?"
    r"|(?:api|access|private|encryption|signing|master|app)[_-]?key|mnemonic|identified(?= by)"
    r"|kennwort|senha|contrase[nñ]a|mot_?de_?passe|wachtwoord|parola|[sş]ifre|пароль|密码|パスワード",
    "token": r"token|cred(?:ential)?|bearer|auth(?:orization)?|pepper|community|hmac|jwt|keystore"
    r"|securestring",
    "login": r"log[io]n|sign_?in|authenticate|connect(?:ion)?|user(?:name)?|basic|root|admin",
    "key": r"key|salt|cookie|session(?:id)?|sig(?:n|nature)?|licen[cs]e|webhook|seed|pat",
}
# Searching for these beginnings is many times quicker than for the words.
_BEGINNINGS = """
    pass pw psk secret api access private encryption master app_ app- appk mnemonic identified
    kennwort senha contrase motd mot_ wachtwoord parola sifre şifre пароль 密码 パスワード
    token cred bearer auth pepper community hmac jwt securestring login logon connect user basic
    root admin key salt cookie session sig licen webhook seed pat
"""
_CUE_STARTS = Literals(_BEGINNINGS.split())
_CUE = "|".join(f"(?P<{sort}>{words})" for sort, words in _WORDS.items())
_IN_A_NAME = f"{ascii_letters}{digits}_-"
_compiled = cache(re.compile)
_JOINED_PREFIXES = ("db", "require", "store", "key", "user", "admin", "root", "master", "smtp", "x")
_ASSIGNED = {"password": Look.PLAIN, "token": Look.MIXED, "login": Look.CHOSEN, "key": Look.CHOSEN}
_AHEAD, _BEHIND = 200, 80
"""Characters around a name, or after a secret, within which a word is near it."""

_QUOTE = r"""\\{0,3}["'`]"""
_BREAK = r"[ \t\xa0]{0,80}+(?:(?:[|>][+-]?|\\)?(?P<wrapped>\r?\n|\\n)[ \t]{0,80}+)?"
_TYPE = (
    r"(?:\??: ?[\w&'.<>\[\]|?, ]{1,40}?|\[\d*\]| \{[\w; ]{4,30}\}| (?:As )?[\w\[\]*]{1,12})"
    r"(?= ?=[^=])"
)
_OPERATOR = r"=>|[:?!=]?==?|<-|:-|:|\|\|=?|\?\?|(?:or|is|IS)\b:?|：|\.(?i:equals)\("
_GLUE = (
    rf"(?:(?:{_QUOTE})?[\])]?(?:{_TYPE})?[ \t\xa0]{{0,40}}+(?P<operator>{_OPERATOR})"
    rf"|(?P<element>(?:\"[^<>\n]{{0,60}})?>(?:<!\[CDATA\[)?|</key>\s{{0,40}}<string>)"
    rf"|(?P<argument>{_QUOTE} ?,)|(?P<call>\()|(?P<space>(?: by| BY)?[ \t])){_BREAK}"
)
# A declaration gives the name first, and the value under a word of its own.
_SLOT = (
    r"(?:(?!\b(?:name|key|variable)\b[\"']? ?[:=\"]|/>|\n\}|\},|\)\n|\n\n)[\s\S]){0,300}?"
    rf"\b(?i:value|default(?:_?value)?)(?:{_QUOTE})? {{0,40}}+"
    rf"(?:(?P<element>>)|(?P<operator>=>?|:)){_BREAK}"
)
_FALLBACK = (
    r"[^\n;]{0,80}?(?i:default(?:_?value)?|or_?else|unwrap_or) ?(?P<operator>[=:(])"
    rf"{_BREAK}(?={_QUOTE})"
)
_WRAPPER = (
    r"(?:(?:Secret\w*|Some|String(?:::from)?|\[\]byte|Buffer\.from)?\(\s{0,40}+"
    r"""|\{ ?(?=["'][^"'\n]{1,200}+["'] ?\})|(?:!!|&)\w{1,40} (?=[^\s#]++[ \t\r]*+(?:\n|\Z)))?"""
)
_VALUE = (
    rf"{_WRAPPER}(?:(?:[bruNL@]|br)?(?P<quote>\"\"\"|{_QUOTE})"
    r"(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,400}+)(?P=quote)(?![^\W_])"
    r"""|(?P<bare>(?:(?![;&,][\w ]{2,30}=|</|\]\]>|\\[nrt"'])[^\s"'`]){1,400}+))"""
)
_WORD = r"[\w+/.~!@#$%^*-]"
_CANDIDATE = (
    r"(?=\S{8})"  # Both choices imply it, and most places fail it in half the time.
    r"""(?:(?<=["'`])(?P<quoted>[^\s"'`\\]{8,100}+)(?=\\*+["'`](?!\w))"""
    rf"|(?:(?<=\\[nrt])|(?<!{_WORD})(?<!\\))(?![A-Za-z][a-z_.]{{0,12}}+(?!{_WORD})){_WORD}{{8}})"
)
_DIGEST = (
    r"(?i)(?:@|\b(?:h1|k?id|uuid|commits?|rev|ref|blob|tree)[^\w,]{1,4}"
    r"|(?:sha\d*|md5|sum|digest|integrity)[^\w,]{1,4})$"
)

# Places that tell a password with no name: what to look for first, the place, and the least look.
_ARGUMENT = r"""["']?(?P<value>[^\s"'`]{3,200}+)"""
_PLACES = (
    ("curl", rf"curl\b(?:.|\\\n){{0,300}}? (?:-u|--user)[ =]?[\"']?[^\s:]{{1,60}}+:{_ARGUMENT}", 1),
    ("mysql", rf"mysql\w{{0,8}} (?:.{{0,120}}? )?-p{_ARGUMENT}", 1),
    ("sshpass", rf"sshpass -p ?{_ARGUMENT}", 1),
    ("chpasswd", r":(?P<value>[^\s\"':]{3,200}+)[\"']? ?\| ?(?:sudo )?chpasswd", 1),
    ("", rf"-(?<=[ \"'].)[pPaw] ?{_ARGUMENT}", 3),
    (r"@(?:tcp|unix)\(", r"[:/](?P<value>[^\s\"'`:/]{3,200})@(?:tcp|unix)\(", 1),
    ("thin:", r"thin:\w{1,60}+/(?P<value>[^\s\"'`]{3,200})@", 1),
    (r"@(?<=[^\s:]{8}@)", r"[:/](?<=\w.)(?P<value>[^\s\"'`:/@=]{8,200}+)@(?!sha256)", 3),
)


def cues(text: str) -> Iterator[Cue]:
    lowered = text.replace("İ", "I").lower()  # The one letter that `lower` makes longer.
    done = 0
    for start, _ in _CUE_STARTS.find(lowered):
        if start >= done and (found := _compiled(_CUE).match(lowered, start)):
            prefix = text[max(start - 60, 0) : start]
            prefix = prefix[len(prefix.rstrip(_IN_A_NAME)) :]
            tail = text[found.end() : found.end() + 60]
            tail = tail.removesuffix(tail.lstrip(_IN_A_NAME))
            word = text[start : found.end()]
            if _is_a_word(prefix, word, tail) and not _is_denied(
                lowered[max(start - 7, 0) : start]
            ):
                done, name = found.end(), prefix + word + tail
                # A mask stands for its secret, as the start of a row that may hold more.
                sort = "key" if MASK in name else str(found.lastgroup)
                last = not tail or re.fullmatch(r"(?i)_?\d?|[_-]?(?:value|str|string)", tail)
                yield Cue(start, done + len(tail), sort, name, bool(last))


def _is_denied(before: str) -> bool:
    return bool(_compiled(r"(?:pub(?:lic)? ?|(?:pub(?:lic)?|\bno)[_-]?)$").search(before))


def _is_a_word(prefix: str, word: str, tail: str) -> bool:
    """Not `bypass` or `tokenizer`, nor letters that base64 happens to spell."""
    if len(prefix + tail) >= 60:
        return False
    after = tail[1:2] if tail[:1] in ("s", "S") else tail[:1]
    if after.islower() or (after.isupper() and word.isupper()):
        return False
    before = prefix[-1:]
    joined = before.isalpha() and not (word[0].isupper() and (before.islower() or word.istitle()))
    return (
        not joined
        or len(word) >= 5
        or "pw" in word.lower()
        or prefix.lower().endswith(_JOINED_PREFIXES)
    )


def assigned(text: str, cue: Cue, *, literal: bool) -> Span | None:
    """The secret that a name is given. `literal` says that a bare word is no variable."""
    before = text[max(cue.end - len(cue.name) - 40, 0) : cue.end - len(cue.name)]
    if MASK in cue.name or (before.endswith(('? "', "? '")) and text.startswith(" :", cue.end + 1)):
        return None
    span = _given(text, cue, _GLUE, before, literal)
    if span or not cue.last or cue.sort not in ("password", "token"):
        return span
    declared = re.search(r"""(?i)(?:["']|(?:name|key)(?:: ?|>))[\w.]*$""", before)
    span = _given(text, cue, _SLOT, before, literal) if declared else None
    return span or _given(text, cue, _FALLBACK, before, literal)


def _given(text: str, cue: Cue, pattern: str, before: str, literal: bool) -> Span | None:
    glue = _compiled(pattern).match(text, cue.end)
    found = glue and _compiled(_VALUE).match(text, glue.end())
    if not glue or not found:
        return None
    tied = _ties(text, cue, glue, before, quoted=bool(found["quoted"]))
    least = _ASSIGNED[cue.sort] if cue.last else max(_ASSIGNED[cue.sort], Look.MIXED)
    if not tied:
        least = max(least, Look.MIXED if cue.sort == "password" and cue.last else Look.CHOSEN)
    if value := found["quoted"]:
        start = found.start("quoted")
        secret = not _is_between_strings(value) and _is_secret(value, cue, least)
        return (start, start + len(value)) if secret else None
    start, value = found.start("bare"), _bare(found["bare"], literal and "${" not in before)
    following = text[start + len(value) : start + len(value) + 2]
    if re.match("--?[A-Za-z]", value) and glue.groupdict().get("space"):
        return None  # The next option.
    if glue["wrapped"] and (following.startswith((":", " =")) or re.match(r"\w+=[^=]", value)):
        return None  # The name has no value, and this is the next name.
    if not (tied and (literal or _is_literal(cue, glue, before, following))):
        least = max(least, Look.PLAIN if re.fullmatch(r"\d{5,}", value) else Look.MIXED)
        if _is_code(value, following):
            return None
    return (start, start + len(value)) if value and _is_secret(value, cue, least) else None


def _bare(word: str, literal: bool) -> str:
    """A word without the punctuation or the shell command that follows it."""
    if not is_at_least(word, Look.RANDOM):
        return re.split(r";|\||&&", word)[0].rstrip(",:.)]}\\")
    word = word.rstrip(",;:.\\")
    return word if literal or re.search(r"[(\[{]", word) else word.rstrip(")]},")


def _ties(text: str, cue: Cue, glue: re.Match[str], before: str, *, quoted: bool) -> bool:
    """Whether the syntax between a name and a value says that the one is the other's."""
    said = glue.groupdict()
    if re.match(r"""`|["'] or | (?:is|or):? `""", text[cue.end : glue.end() + 1]):
        return False  # Prose that quotes names: "`password` or `email`".
    if said.get("argument"):  # `getenv("PASSWORD", "…")`, but not `["password", "email"]`.
        callee = re.search(r"(?i)(?:get|set|put|add|def|env|fetch|fill)\w*\( ?\W[\w.#]*$", before)
        return quoted and bool(callee)
    if said.get("call"):
        return quoted and bool(re.fullmatch("(?i)(?:set|with|use).*|password|secret", cue.name))
    if said.get("space"):  # `PASSWORD '…'` and `ENV PASSWORD …`, but not prose.
        ends = re.compile(r"\S{1,200}+[ \t]*+(?:\r?\n|\Z|--|\\\n)").match(text, glue.end())
        leads = re.search(r"(?:^|\n)[ \t]*(?:ENV )?$", before)
        option = cue.name.startswith("-")
        quoted = quoted and cue.name.lower() != "pass" and not text.startswith("`", glue.end())
        return not said["wrapped"] and (quoted or option or bool(ends and leads))
    if said["wrapped"] and not quoted:  # Only an indented line of one word goes on from the last.
        alone = re.compile(r"\S{1,400}+[ \t]*+(?:\r?\n|\Z)").match(text, glue.end())
        return bool(alone) and glue[0].endswith((" ", "\t"))
    return quoted or said["operator"] not in ("is", "or", "IS")


def _is_literal(cue: Cue, glue: re.Match[str], before: str, following: str) -> bool:
    """Whether a bare word is text in any language: in an element, a shell line or a query."""
    if glue.groupdict().get("element"):
        return following.startswith(("</", "]]"))
    if glue[0] == "=" and re.search(r"[;?&]$|\w=[^\s,]+ $", before):
        return True
    shell = (cue.name.isupper() or cue.name.startswith("--")) and glue[0] in ("=", ":-")
    return (shell or before.endswith("ENV ")) and not following.startswith((",", ")"))


def _is_code(value: str, following: str) -> bool:
    if re.search(r"[(\[{=]$", value) and following.startswith(("'", '"', "`")):
        return not value.endswith("=") or look(value) < Look.RANDOM
    if value.startswith((")", "]", "}", ",")):
        return True
    if not is_at_least(value, Look.RANDOM):
        return bool(re.search(r"[()\[\]{}<>|,=?]|^[!&*@$]|\+$|[\w$]\.[A-Za-z_]|::", value))
    head = re.match(r"[!&*@$]*(\w+)(?:[(\[<]|\.[A-Za-z_]|->|::)", value)
    return bool(
        head and re.fullmatch(r"[a-z_]+\d{0,3}|(?:_?[A-Za-z][a-z]+\d{0,3})+|[A-Z_]+", head[1])
    )


def _is_between_strings(value: str) -> bool:
    """Whether the first quotation mark closed a string: `"password=" + given + "&"`."""
    code = re.match(r"""[\s,;)\]}"']|[+.&|].*[+.&|(,]\s*$""", value)
    return bool(code) and (look(value) < Look.RANDOM or value[0] in "\"'+")


def _is_secret(value: str, cue: Cue, least: Look) -> bool:
    if not is_at_least(value, least) or (cue.name.lower() == "key" and len(value) < 16):
        return False
    seen = look(value)
    if " " in value:  # A passphrase, but not a message or a command.
        words = re.fullmatch(r"[\w!?@#' ]+", value) and re.match(r"[a-z ]+$|.*\d", value)
        phrase = words and least is Look.PLAIN and not any(cues(value))
        return bool(phrase) or (seen is Look.RANDOM and len(value) > 12 * value.count(" ") + 12)
    if seen is not Look.PLAIN:
        return True
    # `PASSWORD = "db.password"` and `password: vault_db_password` say where it is kept.
    names = re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+)+|\w*[._/]\S*", value) and any(cues(value))
    same = re.sub(r"[\W_]", "", value.lower()) in re.sub(r"[\W_]", "", cue.name.lower())
    return not (names or same)


def near(text: str, reaches: Iterable[tuple[int, int, Look]]) -> Iterator[Span]:
    """Words with at least a reach's look. Each one extends the reach."""
    candidate, rest = re.compile(_CANDIDATE), re.compile(f"{_WORD}*+=*+")
    done = {Look.CHOSEN: 0, Look.RANDOM: 0}
    for start, end, least in reaches:
        at, limit = max(start, done[least], done[Look.CHOSEN]), end
        while (found := candidate.search(text, at, limit + 100)) and found.start() < limit:
            first, at = found.span()
            last = at
            if not (found["quoted"] and _stands_out(text, first, last, least)):
                at = max(next(rest.finditer(text, first)).end(), found.start() + 1)
                first, last = _trimmed(text, first, at)
                if not _stands_out(text, first, last, least):
                    continue
            yield first, last
            limit = max(limit, at + _AHEAD)
        done[least] = max(at, limit)


def reach(cue: Cue) -> tuple[int, int, Look]:
    if cue.sort == "key" or cue.name == "pass":
        return cue.start - _BEHIND // 2, cue.end + _AHEAD // 2, Look.RANDOM
    return cue.start - _BEHIND, cue.end + _AHEAD, Look.CHOSEN


def _trimmed(text: str, start: int, end: int) -> Span:
    """A word without a sentence's full stop; of a URL or a path, the last part."""
    word = text[start:end].rstrip(".")
    if "/" in word and re.match(r"//|[.~]*/?[a-z_.-]{2,}/[a-z_.-]{2,}/", word):
        return start + word.rfind("/") + 1, start + len(word)
    return start, start + len(word)


def _stands_out(text: str, start: int, end: int, least: Look) -> bool:
    word = text[start:end]
    if len(word) < (16 if least is Look.RANDOM else 8) or not is_at_least(word, least):
        return False
    if re.search(_DIGEST, text[max(start - 16, 0) : start]) or re.match(
        r"sha\d+-|-[pP]|--[a-z]", word
    ):
        return False
    if re.search(r"@(?:[v^~]?\d+\.|[0-9a-f]{40}$)", word):
        return False  # A pinned dependency.
    following = text[end : end + 2]
    if following.startswith(("'", '"', "`", "\\")) and text.endswith(("'", '"', "`"), 0, start):
        return not re.search(r"[=;&].*=.|^\w{3,}=[^=]", word) or len({*word}) >= 24
    if word.endswith("=") and following[:1].isalnum():
        return False  # The name of a value.
    return not following.startswith(("(", "[")) and not _is_code(word, following)


def unnamed(text: str, words: Iterable[Span]) -> Iterator[Span]:
    """Long draws of letters and digits. Few are anything but keys, and no review turns on one."""
    draw = r"""[\s"'`,]([A-Za-z0-9]{24,60}+)(?=[\s"'`,]|\\|\Z)"""
    for found in matches(draw, text, words, 24):
        cased = found[1] not in (found[1].lower(), found[1].upper())
        if cased and re.search(r"\d", found[1]) and _stands_out(text, *found.span(1), Look.RANDOM):
            yield found.span(1)


def placed(text: str) -> Iterator[Span]:
    """Passwords that a command's option or a connection string tells."""
    for hint, place, least in _PLACES:
        for found in re.finditer(place, text) if re.search(hint, text) else ():
            if look(found["value"]) >= least:
                yield found.span("value")
