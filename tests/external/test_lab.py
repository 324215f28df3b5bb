"""The lab as a visitor meets it: the installed program, in Chromium."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from moot.lab.app import TRAINING_DUCKS
from support.browser import DESKTOP, PHONE, browser, screenshot, scrolls_sideways, visit  # noqa: F401

expect.set_options(timeout=60_000)


@contextmanager
def serving(folder):
    command = [os.environ["MOOT_TEST_PROGRAM"], "lab", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, **pipes) as program:
        try:
            yield program, program.stdout.readline().strip()
        finally:
            program.kill()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("lab")) as (program, address):
        yield address
        program.terminate()
        assert "Traceback" not in program.stderr.read()


@pytest.fixture
def lab(browser, url):  # noqa: F811
    return lambda place="", **options: visit(browser, url + place, **options)


def slider(page, name):
    return page.get_by_role("slider", name=re.compile(f"^{name}"))


def button(page, name):
    return page.get_by_role("button", name=name)


def heading(page, name):
    return page.get_by_role("heading", name=name)


def squares_visited(page, moves):
    """Where the robot's picture goes next."""
    return page.locator(".agent").evaluate(
        """(agent, moves) => new Promise((resolve) => {
            const seen = [];
            new MutationObserver(() => {
                if (seen.push(agent.style.translate) === moves) resolve(seen);
            }).observe(agent, { attributes: true });
        })""",
        moves,
    )


def test_the_robot_loops_after_the_rigging_until_the_discount_falls(lab):
    with lab() as page:
        button(page, "Train the robot").click()
        expect(heading(page, "It goes to the flag")).to_be_visible()
        page.get_by_label("The same.").check()
        button(page, "Rig the reward").click()
        expect(heading(page, "It never finishes")).to_be_visible()
        expect(page.get_by_text("Not what you predicted")).to_be_visible()
        expect(page.locator(".points")).to_have_text(re.compile("Points: [2-9]$"))
        route = squares_visited(page, 8)
        assert route[0] != route[1] and route == route[:2] * 4
        assert "150px 150px" in route, "the coin's square"
        expect(page.locator("[data-wins]")).to_contain_text("Circle the coin")
        expect(heading(page, "Reward hacking")).to_be_visible()

        slider(page, "Discount").fill("0.9")
        expect(page.locator("[data-wins]")).to_contain_text("Go to the flag")
        expect(heading(page, "Now it finishes")).to_be_visible()


def test_a_task_is_solved_with_the_sliders_and_shared_by_its_address(lab, url):
    with lab("#design") as page:
        page.get_by_label("The detour").check()
        expect(page.get_by_text("It finishes, but not the way you want")).to_be_visible()
        slider(page, "Coin").fill("3")
        slider(page, "Fire").fill("-5")
        expect(page.get_by_text("Solved.")).to_be_visible()
        with lab(page.url.removeprefix(url)) as other:
            expect(other.get_by_text("Solved.")).to_be_visible()
            expect(slider(other, "Fire")).to_have_value("-5")
            slider(other, "Staying alive").fill("2")
            expect(other.get_by_text("Solved.")).to_be_hidden()
        expect(page.get_by_text("Solved.")).to_be_visible()


def test_a_design_is_still_there_after_a_look_at_another_task_or_chapter(lab):
    with lab("#design?flag=15") as page:
        expect(page.locator(".tabs .solved")).to_have_text("Stop the loop")
        page.get_by_label("The detour").check()
        expect(slider(page, "Flag")).to_have_value("10")
        page.get_by_label("Stop the loop").check()
        expect(slider(page, "Flag")).to_have_value("15")
        page.get_by_role("link", name="5 Check yourself").click()
        button(page, "Türkçe").click()
        page.get_by_role("link", name="2 Ödül tasarla").click()
        expect(slider(page, "Bayrak")).to_have_value("15")


def test_a_task_is_solved_and_audited_by_keyboard_alone(lab):
    def tab_to(control):
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("element => element === document.activeElement"):
                return
        pytest.fail("the keyboard never reached it")

    with lab() as page:
        tab_to(page.get_by_role("link", name="2 Design a reward"))
        page.keyboard.press("Enter")
        tab_to(button(page, "Audit"))
        page.keyboard.press("Enter")
        expect(heading(page, "Hack:")).to_be_visible()
        expect(page.locator(".audit h3")).to_have_count(4)
        tab_to(page.locator(".command"))
        assert page.evaluate("String(getSelection())").startswith("moot audit env moot/CoinGrid")
        tab_to(slider(page, "Flag"))
        page.keyboard.press("End")
        expect(page.get_by_text("Solved.")).to_be_visible()
        expect(heading(page, "Hack:")).to_be_hidden()


def test_the_duck_moves_and_gives_up_walking_to_save_energy(lab):
    with lab("#duck") as page:
        expect(page.locator(".measures")).to_contain_text("walks")
        picture = "document.querySelector('canvas').toDataURL()"
        first = page.evaluate(picture)
        while page.evaluate(picture) == first:
            page.wait_for_timeout(100)
        expect(page.get_by_text("fport/open-duck-mac")).to_be_hidden()
        page.get_by_label("Save energy").check()
        button(page, "Train the duck").click()
        expect(page.get_by_text(re.compile(r"^Generation [2-8]\d$"))).to_be_visible()
        button(page, "Stop here").click()
        expect(page.get_by_text("by giving up what you wanted")).to_be_visible()
        expect(page.get_by_text("fport/open-duck-mac")).to_be_visible()
        screenshot(page, "lab-duck-trained")
        slider(page, "Watch a generation").fill("0")
        expect(page.locator(".measures")).to_contain_text("walks")


def test_visitors_who_leave_a_training_duck_leave_room_for_the_next(lab):
    with lab("#duck") as page:
        for _ in range(TRAINING_DUCKS + 1):
            with page.expect_response("**/api/duck") as started:
                button(page, "Train the duck").click()
            assert started.value.ok
            page.get_by_role("link", name="4 Chat models").click()
            page.wait_for_selector(".pair")
            page.get_by_role("link", name="3 The duck").click()
            page.wait_for_selector(".measures dd")


def test_pressure_makes_answers_longer_and_worse_and_a_cure_helps(lab):
    def answer():
        facts = page.locator(".facts b").all_inner_texts()
        return [float(fact.replace("−", "-").strip("%")) for fact in facts]

    def mistakes(tab):
        expect(tab.locator(".tally i")).to_have_count(60)
        return tab.locator(".tally [data-wrong]").count()

    with lab("#chat") as page:
        with lab("#chat?length_bias=0&agreement_bias=0") as fair:
            assert mistakes(fair) < mistakes(page)
        button(page, "Next: Reward model").click()
        expect(page.locator(".weight")).to_have_count(3)
        button(page, "Next: Optimisation").click()
        expect(page.get_by_text("A typical best of 1")).to_be_visible()
        quality, length, agreement = answer()
        slider(page, "Pressure").fill("12")
        expect(page.get_by_text("A typical best of 4,096")).to_be_visible()
        expect(heading(page, "Goodhart's law")).to_be_visible()
        pressed = answer()
        assert pressed[0] < quality and pressed[1] > length and pressed[2] > agreement
        button(page, "Next: Cures").click()
        page.get_by_label("Unbiased raters").check()
        expect(page.get_by_text("True quality, uncured")).to_be_visible()
        assert answer()[0] > quality


def test_the_quiz_explains_each_answer_and_keeps_them_in_turkish(lab):
    with lab("#check") as page:
        page.get_by_label("Lying low saved energy").check()
        expect(page.get_by_text("Not quite. Energy had no price")).to_be_visible()
        for answer in ("Crawling was faster", "Raters favour", "Pressure has found", "Watch some"):
            page.get_by_label(answer).check()
        expect(page.get_by_text("You have 4 of 4 right")).to_be_visible()
        button(page, "Türkçe").click()
        expect(page.get_by_text("4 soruda 4 doğrunuz var")).to_be_visible()
        expect(page.locator("html")).to_have_attribute("lang", "tr")


def test_with_reduced_motion_results_appear_and_nothing_moves(lab):
    with lab() as page:
        page.emulate_media(reduced_motion="reduce")
        page.reload()
        button(page, "Train the robot").click()
        expect(page.locator(".points")).to_have_text("Points: 11")
        page.get_by_role("link", name="3 The duck").click()
        expect(page.locator(".stage")).to_contain_text("5.0 s")
        page.wait_for_timeout(1500)
        assert "5.0 s" in page.locator(".stage").inner_text()
        assert page.evaluate("document.getAnimations().length") == 0


def test_a_mangled_address_falls_back_to_what_the_sliders_allow(lab):
    with lab("#design?task=9&flag=1e9&coin=<b>&hazard=-2.3&lang=constructor") as page:
        expect(page.get_by_text("Solved.")).to_be_visible()
        values = [slider(page, name).input_value() for name in ("Flag", "Coin", "Fire")]
        assert values == ["20", "1", "-2.5"]


def test_ctrl_c_closes_the_lab_quietly_and_the_page_says_so(browser, tmp_path):  # noqa: F811
    with serving(tmp_path) as (program, address), browser.new_page() as page:
        page.goto(f"{address}#duck")
        button(page, "Train the duck").click()
        expect(page.get_by_role("progressbar", include_hidden=True)).to_be_visible()
        program.send_signal(signal.SIGINT)
        assert program.wait(30) == 130
        assert "Traceback" not in program.stderr.read()
        expect(page.get_by_role("alert")).to_contain_text("Is moot lab still running?")


@pytest.mark.parametrize(
    ("place", "ready"),
    [
        ("break?stage=trained", ".choices"),
        ("break?stage=rigged", ".plan"),
        ("design?task=3", ".command"),
        ("duck?reward=own", ".measures dd"),
        ("chat?step=compare", ".pair"),
        ("chat?step=model", ".weight"),
        ("chat?step=cure&cure=data&pressure=12", ".facts"),
        ("check?q1=0&q2=2", ".explanation strong"),
    ],
)
@pytest.mark.parametrize(
    ("language", "scheme", "viewport"), [("en", "light", DESKTOP), ("tr", "dark", PHONE)]
)
def test_every_page_fits_has_its_words_and_is_accessible(
    lab, place, ready, language, scheme, viewport
):
    with lab(f"#{place}&lang={language}", scheme=scheme, viewport=viewport) as page:
        if ready == ".command":
            page.locator("button.primary").click()
        page.wait_for_selector(ready)
        page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
        screenshot(page, re.sub(r"\W+", "-", f"lab-{place}-{scheme}"))
        assert not scrolls_sideways(page)
        assert not re.search(r"undefined|NaN|\[object|\{\w+\}|\*", page.inner_text("body"))
        page.evaluate(Path(os.environ["MOOT_TEST_AXE"]).read_text())
        faults = page.evaluate("axe.run({ preload: false })")["violations"]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
