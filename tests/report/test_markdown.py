import re
from html import unescape

import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from moot.markdown import markdown_block, markdown_code, markdown_text
from moot.report import markdown
from moot.text import one_line
from support.markup import JOINER, assert_inert, tricky_text
from support.reports import GPT, hostile, issue, ordinary

to_html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def test_a_review_reads_from_verdict_to_reviewers():
    text = markdown.render(ordinary())
    expected = [
        "## moot: block",
        "### Blocking",
        "#### A refund can now exceed what was paid",
        "**high, blocks** · `shop/refunds.py:11` · 2 votes",
        "-    if amount > order.paid:",
        "moot dismiss 3fa9c1d2",
        "1 more finding",
        "FEES.get(order.currency, 0)",
        "**cleared this**: Checkout rejects it.",
        "### Not found in the change",
        "Dismissed: The caller holds a transaction.",
        "failed: no reply in 300 s",
        "1 unknown price",
        "`uv.lock`: lock file",
    ]
    places = [text.index(part) for part in expected]
    assert places == sorted(places)


def test_a_reviewers_paragraphs_and_code_keep_their_shape():
    detail = "One.\r\nTwo.\n\n```python\nif a:\n\n    b()\n```\nThree."
    html = to_html(markdown.render(ordinary(issues=(issue("a", "Bug", GPT, detail=detail),))))
    assert "<p>One.<br />\nTwo.</p>\n<pre><code>if a:\n\n    b()\n</code></pre>\n<p>Three." in html


def test_hostile_text_stays_text():
    text = markdown.render(hostile())
    assert_inert(text, to_html(text))


@given(tricky_text)
def test_any_text_stays_text(text):
    source = markdown.render(hostile(text))
    assert_inert(source, to_html(source))


@pytest.mark.parametrize("escape", [markdown_text, markdown_code])
@pytest.mark.parametrize("text", ["12. *a* _b_", "- [x] a|b \\", "# <b>&amp; @me #", "a ``b`` c"])
def test_escaped_text_reads_the_same_even_in_a_table(escape, text):
    for source in (escape(text), f"| {escape(text)} |\n| --- |"):
        shown = unescape(re.sub("<.*?>", "", to_html(source))).replace(JOINER, "")
        assert one_line(shown) == text


def test_ordinary_code_can_be_copied():
    code = 'x = a @ b / c  # to: me@example.com\n// "/api/v1"'
    assert markdown_block(code) == f"```\n{code}\n```"
