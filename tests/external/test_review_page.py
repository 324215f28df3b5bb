"""The HTML review in a real browser."""

import pytest

from moot.change.model import Hunk
from moot.findings import Line
from moot.report import html
from moot.report.model import FileReport
from support.browser import DESKTOP, PHONE, browser, screenshot, scrolls_sideways, visit  # noqa: F401
from support.reports import followed_up, hostile, ordinary

# The least contrast of any text with what lies behind it, by WCAG's formula.
LEAST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const paint = (colours) => {
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const withText = [...document.querySelectorAll("main *")]
    .filter((e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()));
  return Math.min(...withText.map((e) => {
    const [back, front] = [paint(behind(e)), paint([getComputedStyle(e).color])];
    return Math.max(back / front, front / back);
  }));
}"""


@pytest.fixture
def open_page(browser, tmp_path):  # noqa: F811
    def show(report, **settings):
        path = tmp_path / "review.html"
        path.write_text(html.render(report), encoding="utf-8")
        return visit(browser, path, **settings)

    return show


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("make", [ordinary, followed_up, hostile])
def test_it_is_legible_and_fits(open_page, make, viewport, scheme):
    with open_page(make(), viewport=viewport, scheme=scheme) as page:
        screenshot(page, f"review-{make.__name__}-{viewport['width']}-{scheme}")
        assert page.get_by_role("heading", level=1).inner_text() == "Block"
        assert not scrolls_sideways(page)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        ink = page.evaluate("getComputedStyle(document.body).color.match(/\\d+/)[0]")
        assert (int(ink) > 128) == (scheme == "dark")


def test_hostile_text_is_shown_as_text(open_page):
    with open_page(hostile()) as page:
        assert page.locator("img, script, [onfocus], a:not([href^='#'])").count() == 0
        for part in ("header", ".grid", ".file > summary", ".line:has-text('</style>')", "article"):
            assert "<script>alert(1)</script>" in page.locator(part).first.inner_text()


def test_the_keyboard_reaches_an_issue_its_other_findings_and_the_list_again(open_page):
    with open_page(ordinary()) as page:

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)
            return page.evaluate("document.activeElement.id")

        second_opinion = page.locator("#issue-3fa9c1d2 details p")
        assert not second_opinion.is_visible()
        press("Tab", "Enter")
        assert second_opinion.is_visible()
        assert press("Tab", "Enter") == "row-3fa9c1d2"
        assert press("Enter") == "issue-3fa9c1d2"


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_long_line_numbers_keep_apart(open_page, viewport):
    hunk = Hunk.at(123_456, 123_457, [Line(123_456, 123_457, "x = 1")])
    report = ordinary(issues=(), files=(FileReport(path="a.py", hunks=(hunk,)),))
    with open_page(report, viewport=viewport) as page:
        old, new = page.locator(
            ".line span"
        ).evaluate_all("""spans => spans.slice(0, 2).map((it) => {
          const range = new Range();
          range.selectNodeContents(it);
          return range.getBoundingClientRect();
        })""")
        assert new["left"] - old["right"] >= 5
