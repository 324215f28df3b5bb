"""What "safe to post" means for Markdown, whichever parser turned it into HTML."""

import re

from hypothesis import strategies

JOINER = "\u2060"
_OUR_TAGS = "h2 h3 h4 p br pre code strong em blockquote ul li details summary"
_TABLE_TAGS = "table thead tbody tr th td"
_PIECES = [
    *"`*_|\\<>[]()!#$&~:-=/@ \t\n\ra1.",
    *("```", "\n\n", "    ", "~~~", ">>>", "<b>", "<!--", "</details>", "![a](b)", "[a]: b"),
    *("@me", "&#64;me", "/close", "#1", "http://a.bc", "www.a.bc", "a@b.cd", ":tada:", "$`a`$"),
]

tricky_text = strategies.lists(strategies.sampled_from(_PIECES), min_size=1, max_size=14).map(
    "".join
)


def assert_inert(source, html):
    assert set(re.findall(r"<(!|\w+)", html)) <= {*_OUR_TAGS.split(), *_TABLE_TAGS.split()}
    assert html.count("<details>") == html.count("</details>")
    assert "<h3>Reviewers</h3>" in html, "something swallowed the rest of the page"
    # Forges look for these in the rendered text, outside code.
    prose = re.sub(r"(?s)<code.*?</code>", "", html)
    assert not re.search(r"@\w|[#!]\d|GH-\d|://|www\.|:tada:", prose)
    # Bots, and GitLab's quick actions, read the source.
    assert not re.search(r"(?m)^\s*/\w|(?<!\w)@\w", source)
    assert not re.search("[\x1b\r\u202e\ud800]", source)
