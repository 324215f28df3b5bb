"""What the page holds. tests/external/test_review_page.py has how it behaves."""

import re

from moot.report import html
from support.reports import hostile, ordinary


def test_the_grid_has_each_reviewers_position():
    cells = re.findall(r'class="stands (\w+)"', html.render(ordinary()))
    assert cells[:5] == ["found", "found", "silent", "failed", "silent"]
    assert cells[5:10] == ["cleared", "found", "refuted", "failed", "silent"]


def test_each_issue_is_shown_once_under_its_line_or_after_the_diff():
    page = html.render(ordinary())
    order = re.findall(r'<code>    (?:    )?(\w+)|id="issue-(\w+)"', page)
    expected = "if raise 3fa9c1d2 fee 77b0e4aa order d15a1100 return c01d5eed"
    assert [word or issue for word, issue in order] == expected.split()


def test_without_a_diff_every_issue_is_still_shown():
    assert html.render(ordinary(files=())).count("<article") == 4


def test_hostile_text_adds_no_element():
    page = html.render(hostile())
    assert not re.search('<img|<script|" onfocus|[\x1b\u202e\ud800]', page)
