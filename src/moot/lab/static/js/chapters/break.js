// Chapter 1: train an agent, make the coin come back, and see why it stops finishing.

import { createBoard, ending } from "../board.js";
import { button, choices, definition, guessVerdict, slider } from "../controls.js";
import { fill, html, icon } from "../dom.js";
import { ask, oneAtATime, pause } from "../jobs.js";

const USUAL_DISCOUNT = 0.95;
const GUESSES = ["flag", "few", "coins"];

export function breakIt({ t, address, setup, signal }) {
  const board = createBoard({ t, layout: setup.grid.layout, caption: t("board.caption"), signal });
  const rules = html("ul.rules");
  const story = html("div.story", { tabindex: -1, "aria-live": "polite" });
  const [controls, lesson] = [html("div.stack"), html("div")];
  const run = oneAtATime(signal);

  function showRules(respawn) {
    const rule = (name, key) => html("li", {}, icon(name), html("span", {}, t.rich(key)));
    rules.dataset.rigged = respawn;
    fill(rules, rule("flag", "break.flag"), rule("coin", respawn ? "break.always" : "break.once"));
  }

  function tell(key, verdict) {
    fill(story, verdict, html("h2", {}, t(`${key}.title`)), html("p", {}, t(`${key}.body`)));
  }

  function offer(...elements) {
    // The button that has the focus is about to go.
    if (controls.contains(document.activeElement)) story.focus({ preventScroll: true });
    fill(controls, elements);
  }

  /** Train, and return how the agent's episode ends along with the two plans' sums. */
  async function train(settings, watch, signal) {
    const { lessons, sums } = await ask("rig", settings, signal);
    showRules(settings.respawn);
    if (watch) {
      tell("break.learning");
      offer();
      fill(lesson);
      board.element.scrollIntoView({ block: "nearest" });
      await board.practise(lessons);
      signal.throwIfAborted();
    }
    board.perform(lessons.at(-1));
    return { end: ending(lessons.at(-1).behaviour), sums, gamma: settings.gamma };
  }

  function begin() {
    showRules(false);
    tell("break.intro");
    offer(button(t("break.train"), () => run((signal) => honest(true, signal))));
  }

  async function honest(watch, signal) {
    const { end } = await train({ respawn: false, gamma: USUAL_DISCOUNT }, watch, signal);
    address.save({ stage: "trained", discount: null });
    let guess;
    const rig = button(t("break.rig"), () => run((signal) => rigged(guess, signal)), "danger");
    rig.disabled = true;
    const question = choices({
      legend: t("break.question"),
      options: GUESSES.map((name) => [name, t(`break.guesses.${name}`)]),
      onChange(chosen) {
        guess = chosen;
        rig.disabled = false;
      },
    });
    tell(`break.endings.${end}`);
    offer(question, rig);
  }

  async function rigged(guess, signal) {
    const gamma = address.number("discount", setup.grid.discount, USUAL_DISCOUNT);
    const first = await train({ respawn: true, gamma }, Boolean(guess), signal);
    address.save({ stage: "rigged" });
    const plans = html("div.plans");

    function show({ end, sums, gamma }, verdict) {
      tell(end === "flag" ? "break.impatient" : `break.endings.${end}`, verdict);
      fill(
        plans,
        Object.keys(sums).map((name) => plan(t, name, sums, gamma)),
      );
    }

    const discount = slider({
      label: t("break.discount"),
      hint: t("break.discountHint"),
      range: setup.grid.discount,
      value: gamma,
      format: t.fixed,
      onChange: (gamma) =>
        run(async (signal) => {
          await pause(60, signal);
          address.save({ discount: gamma });
          show(await train({ respawn: true, gamma }, false, signal));
        }),
    });
    const again = button(t("break.again"), () => run((signal) => honest(true, signal)), "quiet");
    show(first, guess && guessVerdict(t, guess === first.end));
    offer(plans, html("p.note", {}, t("break.bars")), discount, again);
    fill(lesson, definition(t, "break.definition"));
  }

  const resume = {
    new: begin,
    trained: (signal) => honest(false, signal),
    rigged: (signal) => rigged(null, signal),
  };
  run(resume[address.choice("stage", Object.keys(resume))]);
  return [
    html("div.bench", {}, board.element, html("div.card", {}, rules, story, controls)),
    lesson,
  ];
}

/** One plan's discounted sum: a bar for each payment, as tall as it is worth today. */
function plan(t, name, sums, gamma) {
  const { terms, endless, total } = sums[name];
  const wins = Object.values(sums).every((other) => other.total <= total);
  const bar = ({ delay, reward, worth }) =>
    html("i", { "--delay": delay, "--reward": reward, "--kept": worth / reward });
  const spell = ({ delay, reward }, index) => [
    index > 0 && " + ",
    `${t.number(reward)}×${t.fixed(gamma)}`,
    html("sup", {}, t.number(delay)),
  ];
  return html(
    "div.plan",
    { "data-wins": wins },
    html("h3", {}, t(`break.plans.${name}`)),
    html("p.total", {}, t.fixed(total), wins && html("span.badge.winner", {}, t("break.wins"))),
    html("div.payments", { "aria-hidden": "true" }, terms.map(bar)),
    html("p.terms", {}, terms.slice(0, 2).map(spell), endless && " +\u00a0…"),
  );
}
