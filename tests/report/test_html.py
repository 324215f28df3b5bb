"""What the page holds. tests/external/test_review_page.py has how it behaves."""

import re

from moot.report import html
from support.reports import CLAUDE, GPT, followed_up, hostile, issue, ordinary


def test_the_grid_has_each_reviewers_position():
    cells = re.findall(r'class="stands (\w+)"', html.render(ordinary()))
    assert cells[:5] == ["found", "found", "silent", "failed", "silent"]
    assert cells[5:10] == ["cleared", "found", "refuted", "failed", "silent"]


def test_each_issue_is_shown_once_first_if_it_blocks_else_under_its_line_or_after_the_diff():
    page = html.render(ordinary())
    order = re.findall(r'<code>    (?:    )?(\w+)|id="issue-(\w+)"', page)
    expected = "3fa9c1d2 if raise fee if raise fee 77b0e4aa order d15a1100 return c01d5eed"
    assert [word or issue for word, issue in order] == expected.split()


def test_without_a_diff_every_issue_is_still_shown():
    assert html.render(ordinary(files=())).count("<article") == 4


def test_hostile_text_adds_no_element():
    page = html.render(hostile())
    assert not re.search('<img|<script|" onfocus|[\x1b\u202e\ud800]', page)


def test_code_is_set_as_code_even_beside_a_stray_backtick():
    detail = "Use ``a`b`` or `<c>`.\n```py\nif a:\n    b()\n```\nA stray ` stays."
    page = html.render(ordinary(issues=(issue("a", "Bug", GPT, detail=detail),)))
    assert "Use <code>a`b</code> or <code>&lt;c&gt;</code>." in page
    assert '<code class="fenced">if a:\n    b()</code>A stray ` stays.' in page


def test_words_follow_the_name_of_who_wrote_them():
    assert f"<b>{CLAUDE}:</b> With the check gone" in html.render(ordinary())


def test_unknown_usage_is_not_zero():
    cells = re.findall(r'"Tokens in" class="number">([^<]*)', html.render(followed_up()))
    assert cells == ["4,210", "unknown", "0"]
