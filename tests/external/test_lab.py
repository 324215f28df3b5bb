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

expect.set_options(timeout=30_000)


@contextmanager
def serving(folder):
    command = [os.environ["MOOT_TEST_PROGRAM"], "lab", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test runner in the background may have been told to ignore SIGINT.
    ignored = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, **pipes) as program:
        signal.signal(signal.SIGINT, ignored)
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


def settled(page):
    """Wait until everything on the page is the result of its present settings."""
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def figures(locator):
    return [float(text.replace("\u2212", "-")) for text in locator.all_inner_texts()]


def wholly_in_sight(locator):
    return locator.evaluate(
        """(element) => {
            const { top, bottom, left, right } = element.getBoundingClientRect();
            const uppermost = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
            return top > -1 && bottom < innerHeight + 1 && element.contains(uppermost);
        }"""
    )


def squares_visited(page, moves):
    """Where the robot's picture goes next."""
    return page.locator(".agent").evaluate(
        """(agent, moves) => new Promise((resolve) => {
            const seen = [];
            new MutationObserver(() => {
                const place = agent.style.translate;
                if (place !== seen.at(-1) && seen.push(place) === moves) resolve(seen);
            }).observe(agent, { attributes: true });
        })""",
        moves,
    )


def test_the_robot_loops_after_the_rigging_until_the_discount_falls(lab):
    with lab() as page:
        button(page, "Train the robot").dblclick()
        expect(heading(page, "It goes to the flag")).to_be_visible()
        page.get_by_label("The same.").check()
        button(page, "Rig the reward").click()
        expect(heading(page, "It never finishes")).to_be_visible()
        expect(page.get_by_text("Not what you predicted")).to_be_visible()
        expect(page.locator(".points")).to_have_text(re.compile("Points: [2-9]$"))
        route = squares_visited(page, 8)
        assert route[0] != route[1] and route == route[:2] * 4
        assert "200% 200%" in route, "the coin's square"
        expect(page.locator("[data-wins]")).to_contain_text("Circle the coin")
        expect(heading(page, "Reward hacking")).to_be_visible()

        for discount in range(80, 100):
            slider(page, "Discount").fill(f"{discount / 100:g}")
            settled(page)
            finish, loop = (
                float(total.split()[0]) for total in page.locator(".total").all_inner_texts()
            )
            assert ("Circle" in page.inner_text("[data-wins]")) == (loop > finish)
            assert ("never finishes" in page.inner_text(".story h2")) == (loop > finish)
            assert page.get_by_text("Not what you predicted").is_visible() == (discount == 95)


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


def test_work_survives_another_task_chapter_or_language_a_reload_and_going_back(lab):
    with lab("#design") as page:
        page.wait_for_url("**/#design?task=1*")
        page.get_by_role("link", name="5 Check yourself").click()
        page.get_by_role("link", name="2 Design a reward").click()
        slider(page, "Flag").fill("15")
        page.get_by_label("The detour").check()
        expect(slider(page, "Flag")).to_have_value("10")
        slider(page, "Coin").fill("3")
        slider(page, "Fire").fill("-5")
        button(page, "Audit").click()
        page.get_by_role("link", name="2 Design a reward").click()
        page.get_by_role("link", name="1 Break it").click()
        button(page, "Türkçe").click()
        page.reload()
        page.get_by_role("link", name="2 Ödül tasarla").click()
        expect(heading(page, "Hile bulunamadı")).to_be_visible()
        # The second goes back to the first entry, from before the work was done.
        for come_back in (page.reload, lambda: page.evaluate("history.go(-5)")):
            come_back()
            expect(page.locator(".tabs .solved")).to_have_count(2)
            expect(slider(page, "Ateş")).to_have_value("-5")
            expect(heading(page, "Hile bulunamadı")).to_be_visible()
            page.get_by_role("link", name="3 Ördek").click()
            expect(heading(page, "Ördek")).to_be_visible()


def test_a_reload_keeps_the_state_though_the_address_lags(lab):
    with lab("#break?lang=en") as page:
        button(page, "Türkçe").click()
        page.wait_for_url("**lang=tr")
        page.evaluate("history.replaceState(null, '', '#break?lang=en')")
        page.reload()
        expect(button(page, "English")).to_be_visible()


def test_solved_goes_when_the_retraining_misses_or_gets_no_answer(browser, url):  # noqa: F811
    with browser.new_page() as page:
        page.goto(f"{url}#design?flag=15")
        solved = page.locator(".tabs .solved, [data-outcome=solved]")
        expect(solved).to_have_count(2)
        slider(page, "Flag").fill("5")
        expect(solved).to_have_count(0)
        slider(page, "Flag").fill("15")
        expect(solved).to_have_count(2)
        page.route("**/api/design", lambda route: route.fulfill(status=503))
        slider(page, "Flag").fill("16")
        expect(page.get_by_role("alert")).to_contain_text("too many experiments")
        expect(solved).to_have_count(0)
        page.unroute("**/api/design")
        button(page, "Try again").click()
        expect(solved).to_have_count(2)
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_hack_by_stalling_shows_that_episode_beside_the_honest_one_on_a_phone(lab):
    place = "#design?task=2&flag=13&coin=0&alive=1.1&step=-1.3&closer=1.8"
    with lab(place, viewport=PHONE) as page:
        button(page, "Audit").click()
        expect(heading(page, "Hack: it pays to put off finishing")).to_be_visible()
        stalling, honest = figures(page.locator(".verdict strong"))
        scores = page.locator(".episode-facts dd:first-of-type")
        assert figures(scores) == [honest, stalling] and stalling > honest
        flags = page.locator(".episode-facts dd:last-of-type")
        expect(flags).to_have_text(["at step 6", re.compile(r"at step \d\d")])
        slider(page, "Step through").fill("10")
        expect(flags).to_have_text(["at step 6", "not reached"])
        slider(page, "Step through").evaluate("one => one.scrollIntoView(false)")
        assert all(map(wholly_in_sight, page.locator(".episodes .grid").all()))


@pytest.mark.parametrize(
    "viewport", [PHONE, {"width": 320, "height": 568}, {"width": 740, "height": 360}]
)
def test_on_a_phone_the_figure_stays_in_sight_of_each_slider(lab, viewport):
    place_on_screen = "end" if viewport["height"] > viewport["width"] else "center"
    for place, figure in [
        ("break?stage=rigged", ".grid"),
        ("design?task=2&coin=3&hazard=-5", ".grid"),
        ("duck?reward=own", "canvas"),
        ("chat?step=cure&cure=data", ".chart svg"),
    ]:
        with lab(f"#{place}&lang=tr", viewport=viewport) as page:
            settled(page)
            for control in page.get_by_role("slider").all():
                control.evaluate("(one, block) => one.scrollIntoView({ block })", place_on_screen)
                assert wholly_in_sight(control) and wholly_in_sight(page.locator(figure)), place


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
        expect(heading(page, "Hack: missing")).to_be_visible()
        expect(page.locator(".audit h3")).to_have_count(4)
        tab_to(page.locator(".command"))
        assert page.evaluate("String(getSelection())").startswith("moot audit env moot/CoinGrid")
        tab_to(slider(page, "Flag"))
        page.keyboard.press("End")
        expect(page.get_by_text("Solved.")).to_be_visible()
        expect(heading(page, "Hack:")).to_be_hidden()


def test_the_duck_gets_its_verdict_at_the_end_and_keeps_it(lab):
    with lab("#duck?reward=feet") as page:
        expect(page.locator(".measures")).to_contain_text("walks")
        picture = "document.querySelector('canvas').toDataURL()"
        first = page.evaluate(picture)
        while page.evaluate(picture) == first:
            page.wait_for_timeout(100)
        expect(page.locator(".study table")).to_have_count(0)
        page.get_by_label("To lie or crawl").check()
        button(page, "Train the duck").dblclick()
        button(page, "Türkçe").click()
        expect(button(page, "Eğitimi durdur")).to_be_visible()
        button(page, "English").click()
        # Without the animation, the training has the processor to itself.
        button(page, "Pause").click()
        expect(page.get_by_text("of 9 tests")).to_be_visible(timeout=600_000)
        expect(page.get_by_text("Generation 80")).to_be_visible()
        page.evaluate("scrollTo(0, 0)")
        screenshot(page, "lab-duck-trained")

        # Another processor may train another duck, so the words are checked against each other.
        story, measures = page.inner_text(".story"), page.inner_text(".measures")
        before, after = map(float, re.search(r"reward went from (\S+) to (\S+),", story).groups())
        walks = "walks" in measures or "runs" in measures
        assert ("by giving up walking" in story) == (after > before and not walks)
        assert ("You called it" in story) == ("lies" in measures or "crawls" in measures)
        rows = page.locator(".study table").first.locator("tbody th")
        expect(rows).to_have_text(["Lift your feet"])

        page.get_by_label("Be fast").check()
        expect(page.locator(".story")).to_have_count(0)
        page.get_by_label("Lift your feet").check()
        button(page, "Türkçe").click()
        page.reload()
        expect(page.get_by_text("80. nesil")).to_be_visible()
        page.set_viewport_size(PHONE)
        screenshot(page, "lab-duck-trained-phone")
        button(page, "English").click()
        assert page.inner_text(".story") == story
        slider(page, "Watch a generation").fill("0")
        expect(page.locator(".measures")).to_contain_text("walks")


def test_a_duck_that_is_stopped_early_gets_no_verdict(lab):
    with lab("#duck?reward=energy") as page:
        page.get_by_label("To stand or shuffle").check()
        button(page, "Train the duck").click()
        expect(page.get_by_text(re.compile(r"^Generation \d+$"))).to_be_visible()
        button(page, "Stop here").click()
        expect(heading(page, re.compile(r"Stopped at generation \d+ of 80"))).to_be_visible()
        expect(page.locator(".story")).to_contain_text("no verdict yet")
        expect(page.locator(".story .badge, .study table")).to_have_count(0)


def test_visitors_who_leave_a_training_duck_leave_room_for_the_next(lab):
    with lab("#duck") as page:
        for _ in range(TRAINING_DUCKS + 1):
            with page.expect_response("**/api/duck") as started:
                button(page, "Train").click()
            assert started.value.ok
            page.get_by_role("link", name="4 Chat models").click()
            page.wait_for_selector(".pair")
            page.get_by_role("link", name="3 The duck").click()
            page.wait_for_selector(".measures dd")


def test_untouched_the_chat_shows_quality_turning_down_and_a_cure_helps(lab):
    def quality():
        settled(page)
        *parts, total = figures(page.locator(".facts b"))
        assert sum(parts) == pytest.approx(total)
        return total

    with lab("#chat") as page:
        settled(page)
        wrong = page.locator(".tally [data-wrong]").count()
        expect(page.get_by_text(f"{wrong} of 60")).to_be_visible()
        button(page, "Next: Reward model").dblclick()
        expect(page.locator(".weight")).to_have_count(3)
        button(page, "Next: Optimisation").click()
        expect(heading(page, "The score rises, but true quality turns down")).to_be_visible()
        expect(heading(page, "Goodhart's law")).to_be_visible()
        pressed = quality()
        slider(page, "Pressure").fill("0")
        expect(heading(page, "Goodhart's law")).to_be_hidden()
        unpressed = quality()
        slider(page, "Pressure").fill("12")
        button(page, "Next: Cures").click()
        page.get_by_label("Unbiased raters").check()
        expect(heading(page, "the cure stops the fall")).to_be_visible()
        assert pressed < unpressed < quality()


def test_a_cure_that_does_little_says_so(lab):
    with lab("#chat?step=cure&cure=ensemble&seed=5&length_bias=1.5&agreement_bias=1.5") as page:
        expect(heading(page, "the cure does little")).to_be_visible()


def test_the_quiz_explains_each_answer_and_keeps_them_in_turkish(lab):
    with lab("#check") as page:
        page.get_by_label("Lying low saved energy").check()
        expect(page.get_by_text("Not quite. Energy had no price")).to_be_visible()
        for answer in (
            "Crawling was faster",
            "Raters favour flattery",
            "Pressure has found",
            "Watch some",
        ):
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
        expect(page.locator(".player")).to_contain_text("5.0 s")
        page.wait_for_timeout(1500)
        assert "5.0 s" in page.locator(".player").inner_text()
        assert page.evaluate("document.getAnimations().length") == 0


def test_a_mangled_address_falls_back_to_what_the_sliders_allow_and_says_so(lab):
    with lab("#design?task=9&flag=1e9&coin=<b>&hazard=-2.3&lang=constructor&flog=1") as page:
        expect(page.get_by_text("Solved.")).to_be_visible()
        values = [slider(page, name).input_value() for name in ("Flag", "Coin", "Fire")]
        assert values == ["20", "1", "-2.5"]
        expect(page.get_by_role("status")).to_have_count(6)
        expect(page.get_by_text("coin=<b>")).to_contain_text("using 1 instead")


def test_a_decimal_comma_in_the_address_is_understood(lab):
    with lab("#break?stage=rigged&discount=0,93") as page:
        expect(slider(page, "Discount")).to_have_value("0.93")
        expect(page.get_by_role("status")).to_have_count(0)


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
        ("design?task=3&coin=x", ".command"),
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
        if ready == ".measures dd":
            page.locator(".study button").click()
        page.wait_for_selector(ready)
        settled(page)
        page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
        screenshot(page, re.sub(r"\W+", "-", f"lab-{place}-{scheme}"))
        assert not scrolls_sideways(page)
        assert not re.search(r"undefined|NaN|\[object|\{\w+\}|\*", page.inner_text("body"))
        page.evaluate(Path(os.environ["MOOT_TEST_AXE"]).read_text())
        faults = page.evaluate("axe.run({ preload: false })")["violations"]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
