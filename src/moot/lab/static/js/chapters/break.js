// Chapter 1: train an agent, make the coin come back, and see why it stops finishing.

import { createBoard } from "../board.js";
import { button, choices, definition, guessVerdict, region, sliderFor } from "../controls.js";
import { fill, html, icon } from "../dom.js";
import { FIELDS, setup, state, update, watch, watchJob } from "../state.js";

const USUAL_DISCOUNT = FIELDS.break.discount.start;
const GUESSES = ["flag", "few", "coins"];

export function breakIt(t, signal) {
  const board = createBoard(t, signal, setup.grid.layout, t("board.caption"));
  const story = html("div.story", { "aria-live": "polite" });
  const plans = html("div.plans");
  const isRigged = () => state.break.stage === "rigged";
  const shownStage = () => (state.live.practising ? "practising" : state.break.stage);

  function tell(key, ...before) {
    fill(story, before, html("h2", {}, t(`${key}.title`)), html("p", {}, t(`${key}.body`)));
  }

  function showResult({ ending, snapshots, sums }, { respawn, gamma }, signal) {
    const guess = respawn && gamma === USUAL_DISCOUNT && state.progress.robotGuess;
    const key = respawn && ending === "flag" ? "break.impatient" : `break.endings.${ending}`;
    tell(key, guess && guessVerdict(t, guess === ending));
    fill(
      plans,
      Object.keys(sums).map((name) => plan(t, name, sums, gamma)),
    );
    board.perform(snapshots.at(-1), signal);
  }

  async function showTraining(result, rules, signal) {
    if (result && state.live.practising) {
      tell("break.learning");
      await board.practise(result.snapshots, signal);
    }
    update("live", { practising: false });
    if (result) return showResult(result, rules, signal);
    fill(story);
    fill(plans);
    board.clear();
  }

  const controls = {
    new: () => button(t("break.train"), () => train("trained")),
    practising: () => null,
    trained: (signal) => prediction(t, signal),
    rigged: () => [
      sliderFor("break", "discount", {
        label: t("break.discount"),
        hint: t("break.discountHint"),
        format: t.fixed,
      }),
      plans,
      html("p.note", {}, t("break.bars")),
      button(t("break.again"), startOver, "quiet"),
    ],
  };

  watch(
    signal,
    () => state.break.stage === "new",
    (isNew, signal) => {
      const rules = () => ({
        respawn: isRigged(),
        gamma: isRigged() ? state.break.discount : USUAL_DISCOUNT,
      });
      if (!isNew) return watchJob(signal, story, "rules", rules, showTraining);
      story.ariaBusy = null;
      tell("break.intro");
      board.clear();
    },
  );

  const rule = (name, key) =>
    html(`li.${key}`, {}, icon(name), html("span", {}, t.rich(`break.${key}`)));
  const card = html(
    "div.card",
    {},
    region("ul.rules", signal, isRigged, (rigged) => [
      rule("flag", "flag"),
      rule("coin", rigged ? "always" : "once"),
    ]),
    story,
    region("div.stack", signal, shownStage, (stage, signal) => controls[stage](signal)),
  );
  return [
    html("div.experiment", {}, board.element, card),
    region(
      "div",
      signal,
      shownStage,
      (stage) => stage === "rigged" && definition(t, "break.definition"),
    ),
  ];
}

function train(stage) {
  update("live", { practising: true });
  update("break", { stage, discount: USUAL_DISCOUNT });
}

function startOver() {
  update("progress", { robotGuess: null });
  update("break", { stage: "new" });
}

function prediction(t, signal) {
  const rig = button(t("break.rig"), () => train("rigged"), "danger");
  watch(
    signal,
    () => state.progress.robotGuess,
    (guess) => (rig.disabled = !guess),
  );
  const question = choices({
    legend: t("break.question"),
    options: GUESSES.map((name) => [name, t(`break.guesses.${name}`)]),
    value: state.progress.robotGuess,
    onChange: (robotGuess) => update("progress", { robotGuess }),
  });
  return [question, rig];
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
