"""An audit's HTML in a real browser."""

import shlex
from pathlib import Path

import pytest

from support.browser import DESKTOP, PHONE, browser, screenshot, scrolls_sideways, visit  # noqa: F401

KWARGS = '{"respawn": true, "layout": [".......", "....#..", "S.C.#.F", "......."]}'
ARGUMENTS = ["audit", "env", "moot/CoinGrid-v0", "--kwargs", KWARGS, "--steps", "60000"]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_command_is_whole_and_the_episodes_play_side_by_side(cli, browser, viewport):  # noqa: F811
    assert cli(*ARGUMENTS, "--output", "audit.html").code == 1
    with visit(browser, Path("audit.html").resolve(), viewport=viewport) as page:
        page.locator(".command pre").click()
        copied = page.evaluate("getSelection().toString()")
        assert shlex.split(copied) == ["moot", *ARGUMENTS, "--output", "audit.html"]

        page.get_by_label("Step", exact=True).fill("50")
        screenshot(page, f"audit-{viewport['width']}")
        exploit, honest = page.locator(".replay img:visible").all()
        assert exploit.get_attribute("data-step") == "50"
        assert exploit.bounding_box()["y"] == honest.bounding_box()["y"]
        assert not scrolls_sideways(page)
