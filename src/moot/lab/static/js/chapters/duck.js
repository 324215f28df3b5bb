// Chapter 3: change a walking duck's reward, and watch it retrain.

import { createChart } from "../chart.js";
import {
  button,
  choices,
  choicesFor,
  guessVerdict,
  region,
  slider,
  sliderFor,
} from "../controls.js";
import { fill, html } from "../dom.js";
import { createPlayer } from "../duck-player.js";
import { setup, state, update, watch, watchJob } from "../state.js";
import { duckStudy } from "./duck-study.js";
import { presentRun, runKey, startTraining, stopTraining } from "./duck-training.js";

// Each guess, and the behaviours that make it right.
const GUESSES = {
  walks: ["walks", "runs"],
  freezes: ["freezes", "shuffles"],
  lies: ["lies", "crawls"],
  falls: ["falls"],
};
const { generations, population, walker } = setup.duck;

const checkpoints = () => presentRun()?.checkpoints ?? [];

/** The checkpoint that the visitor has rewound to in this run, or else the latest. */
function chosenCheckpoint() {
  const { key, index } = state.live.checkpoint ?? {};
  return checkpoints().at(key === runKey() ? index : -1) ?? walker;
}

function phase() {
  if (state.live.training) return "training";
  if (presentRun()?.verdict) return "finished";
  return checkpoints().length > 1 ? "stopped" : "untrained";
}

export function duck(t, signal) {
  const ticks = [0, 1, 2, 3, 4].map((quarter) => (quarter * generations) / 4);
  const x = { label: t("duck.generations"), ticks, format: t.number };
  const chart = createChart({ t, label: t("duck.chart"), x });
  const measures = html("dl.measures");
  const player = createPlayer({
    t,
    caption: measures,
    signal,
    onShow({ generation, evaluation }) {
      fill(measures, measuresOf(t, evaluation));
      chart.mark(generation);
    },
  });

  watch(
    signal,
    () => [runKey(), checkpoints().length],
    () => chart.draw(chartLines(t)),
  );
  const playback = () => chosenCheckpoint().playback;
  watchJob(signal, measures, "episode", playback, (frames) => {
    if (frames) player.play({ checkpoint: chosenCheckpoint(), frames });
  });

  const runAndPhase = () => [runKey(), phase()];
  const card = html(
    "div.card",
    {},
    choicesFor("duck", "reward", (name) => t(`duck.trials.${name}`), {
      legend: t("duck.choose"),
      look: "chips",
    }),
    region(
      "div",
      signal,
      () => state.duck.reward,
      (reward) => formula(t, reward),
    ),
    sliderFor("duck", "seed", { label: t("seed"), hint: t("seedHint"), format: t.number }),
    region("div", signal, runAndPhase, () => prediction(t)),
    region("div.stack", signal, runAndPhase, (_, signal) => training(t, signal)),
  );
  card.lastChild.ariaLive = "polite";
  return [html("div.experiment", {}, player.element, card, chart.element), duckStudy(t, signal)];
}

function formula(t, reward) {
  const label = (name) => t(`duck.terms.${name}`);
  const term = ([name, weight]) =>
    html("li", {}, label(name), html("b", {}, `× ${t.number(weight)}`));
  const own = (name) => sliderFor("ownReward", name, { label: label(name), format: t.number });
  return reward === "own"
    ? html("div.weight-sliders", {}, Object.keys(state.ownReward).map(own))
    : html("ul.formula", {}, Object.entries(setup.duck.rewards[reward]).map(term));
}

function prediction(t) {
  return choices({
    legend: t("duck.predict"),
    look: "chips",
    options: Object.keys(GUESSES).map((name) => [name, t(`duck.guesses.${name}`)]),
    value: state.duckGuesses[runKey()],
    disabled: ["training", "finished"].includes(phase()),
    onChange: (guess) => update("duckGuesses", { [runKey()]: guess }),
  });
}

function training(t, signal) {
  switch (phase()) {
    case "untrained":
      return button(t("duck.train"), startTraining);
    case "training": {
      const progress = html("progress", { max: generations, "aria-hidden": "true" });
      watch(
        signal,
        () => presentRun()?.generation ?? 0,
        (done) => (progress.value = done),
      );
      const stop = button(t("duck.stop"), stopTraining, "quiet");
      const note = html("p.note", {}, t("duck.training", { population }));
      return [html("div.story", {}, progress, note), stop];
    }
    case "stopped":
      return [result(t), rewindSlider(t), button(t("duck.again"), startTraining)];
    case "finished":
      return [result(t), rewindSlider(t)];
  }
}

function result(t) {
  const { verdict } = presentRun();
  const { generation, evaluation: after } = checkpoints().at(-1);
  const before = checkpoints()[0].evaluation;
  const guess = verdict && state.duckGuesses[runKey()];
  const change = t("duck.change", {
    before: t.number(before.score, 1),
    after: t.number(after.score, 1),
    from: t.fixed(before.walked, 1),
    to: t.fixed(after.walked, 1),
  });
  const count = after.episodes.filter((behaviour) => behaviour === after.behaviour).length;
  const body = verdict
    ? [
        t("duck.tests", { count, all: after.episodes.length }),
        change,
        t(`duck.verdicts.${verdict}`),
      ]
    : [change, t("duck.unfinished")];
  const title = verdict ? `duck.results.${after.behaviour}` : "duck.stopped";
  return html(
    "div.story",
    {},
    guess && guessVerdict(t, GUESSES[guess].includes(after.behaviour)),
    html("h2", {}, t(title, { generation, generations })),
    html("p", {}, body.join(" ")),
  );
}

function rewindSlider(t) {
  const all = checkpoints();
  return slider({
    label: t("duck.rewind"),
    range: { low: 0, high: all.length - 1, step: 1 },
    value: all.indexOf(chosenCheckpoint()),
    format: (index) => t.number(all[index].generation),
    onChange: (index) => update("live", { checkpoint: { key: runKey(), index } }),
  });
}

function chartLines(t) {
  const points = (measure) =>
    checkpoints().map(({ generation, evaluation }) => [generation, evaluation[measure]]);
  return [
    { name: t("duck.reward"), look: "paid", points: points("score"), span: [1] },
    { name: t("duck.walked"), look: "wanted", points: points("walked"), axis: "right", span: [1] },
  ];
}

function measuresOf(t, evaluation) {
  const shown = {
    behaviour: t(`duck.behaviours.${evaluation.behaviour}`),
    distance: t("duck.metres", { metres: t.fixed(evaluation.distance) }),
    steps: t.number(evaluation.steps, 0),
    feet_in_air: t.percent(evaluation.feet_in_air),
    body_down: t.percent(evaluation.body_down),
  };
  return Object.entries(shown).map(([name, value]) =>
    html("div", {}, html("dt", {}, t(`duck.measures.${name}`)), html("dd", {}, value)),
  );
}
