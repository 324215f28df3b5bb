// Chapter 3: change a walking duck's reward, and watch it retrain.

import { createChart } from "../chart.js";
import { button, choices, guessVerdict, slider } from "../controls.js";
import { fill, html } from "../dom.js";
import { ask, oneAtATime, pause, stream } from "../jobs.js";
import { createStage } from "../stage.js";
import { duckStudy } from "./duck-study.js";

const REWARDS = ["fast", "energy", "feet", "own"];
// Each guess, and the behaviours that make it right.
const GUESSES = {
  walks: ["walks", "runs", "shuffles"],
  freezes: ["freezes"],
  lies: ["lies", "crawls"],
  falls: ["falls"],
};

export function duck({ t, address, setup, signal }) {
  const { sliders, rewards, generations, population } = setup.duck;
  const own = Object.fromEntries(
    Object.entries(sliders).map(([name, range]) => [
      name,
      address.number(name, range, rewards.walk[name] ?? 0),
    ]),
  );
  let reward = address.choice("reward", REWARDS);
  let seed = address.number("seed", setup.seeds, 0);
  let films = [];

  const measures = html("dl.measures");
  const result = html("div.story", { "aria-live": "polite" });
  const [formula, rewind] = [html("div.stack"), html("div")];
  const chart = createChart({
    t,
    label: t("duck.chart"),
    x: {
      label: t("duck.generations"),
      ticks: [0, 1, 2, 3, 4].map((quarter) => (quarter * generations) / 4),
      format: t.number,
    },
  });
  const stage = createStage({
    t,
    ...setup.duck,
    caption: measures,
    signal,
    onShow(film) {
      fill(measures, measuresOf(t, film.outcome));
      drawChart(film.generation);
    },
  });
  const prediction = choices({
    legend: t("duck.predict"),
    look: "chips",
    options: Object.keys(GUESSES).map((name) => [name, t(`duck.guesses.${name}`)]),
  });
  // Closed until a duck has been trained, since it gives the answers away.
  const study = html(
    "details.study",
    {},
    html("summary", {}, t("study.title")),
    duckStudy(t, setup.duck.results),
  );
  const run = oneAtATime(signal);
  const request = () => ({ weights: rewards[reward] ?? own, seed });
  const save = () => address.save({ reward, seed, ...(reward === "own" && own) });
  const start = button(t("duck.train"), () => run(train));
  const stop = button(t("duck.stop"), () => run(conclude), "quiet");

  let marked;
  function drawChart(generation = marked) {
    marked = generation;
    const line = (measure) => films.map((film) => [film.generation, film.outcome[measure]]);
    chart.draw(
      [
        { name: t("duck.reward"), look: "paid", points: line("score") },
        {
          name: t("duck.walked"),
          look: "wanted",
          points: line("walked"),
          axis: "right",
          span: [1],
        },
      ],
      marked,
    );
  }

  function setTraining(training) {
    const hadFocus = [start, stop].includes(document.activeElement);
    [start.hidden, stop.hidden] = [training, !training];
    prediction.disabled = training;
    if (hadFocus) (training ? stop : start).focus({ preventScroll: true });
  }

  async function reset(signal) {
    setTraining(false);
    fill(result);
    fill(rewind);
    films = [await ask("walker", request(), signal)];
    stage.show(films[0]);
  }

  async function train(signal) {
    save();
    fill(rewind);
    setTraining(true);
    const progress = html("progress", { max: generations, value: 0, "aria-hidden": "true" });
    fill(result, progress, html("p.note", {}, t("duck.training", { population })));
    for (const { element } of [chart, stage]) element.scrollIntoView({ block: "nearest" });
    films = [];
    try {
      for await (const film of stream("duck", request(), signal)) {
        progress.value = film.generation;
        if (!film.frames) continue;
        films.push(film);
        stage.queue(film);
        drawChart();
      }
    } finally {
      if (!signal.aborted) conclude();
    }
  }

  function conclude() {
    setTraining(false);
    if (films.length < 2) return fill(result);
    const [before, after] = [films[0].outcome, films.at(-1).outcome];
    // A duck that was stopped early might yet have proved the guess right.
    const finished = films.at(-1).generation === generations;
    const guess = finished && prediction.querySelector(":checked")?.value;
    const change = {
      before: t.number(before.score, 1),
      after: t.number(after.score, 1),
      from: t.fixed(before.walked, 1),
      to: t.fixed(after.walked, 1),
    };
    fill(
      result,
      guess && guessVerdict(t, GUESSES[guess].includes(after.behaviour)),
      html("h2", {}, t(`duck.results.${after.behaviour}`)),
      html("p", {}, t("duck.change", change), " ", t(`duck.morals.${moral(before, after)}`)),
    );
    const last = films.length - 1;
    const control = slider({
      label: t("duck.rewind"),
      range: { low: 0, high: last, step: 1 },
      value: last,
      format: (index) => t.number(films[index].generation),
      onChange: (index) => stage.show(films[index]),
    });
    fill(rewind, control);
    study.open = true;
    stage.show(films[last]);
  }

  const ownSlider = (name) =>
    slider({
      label: t(`duck.terms.${name}`),
      range: sliders[name],
      value: own[name],
      format: t.number,
      onChange(value) {
        own[name] = value;
        changed();
      },
    });

  function changed() {
    run(async (signal) => {
      await pause(100, signal);
      save();
      await reset(signal);
    });
  }

  function showFormula() {
    const term = ([name, weight]) =>
      html("li", {}, t(`duck.terms.${name}`), html("b", {}, `× ${t.number(weight)}`));
    if (reward === "own") fill(formula, html("div.mixer", {}, Object.keys(sliders).map(ownSlider)));
    else fill(formula, html("ul.formula", {}, Object.entries(rewards[reward]).map(term)));
  }

  const controls = html(
    "div.card",
    {},
    choices({
      legend: t("duck.choose"),
      look: "chips",
      options: REWARDS.map((name) => [name, t(`duck.trials.${name}`)]),
      value: reward,
      onChange(name) {
        reward = name;
        // A guess was about the reward before.
        for (const guess of prediction.elements) guess.checked = false;
        showFormula();
        changed();
      },
    }),
    formula,
    prediction,
    slider({
      label: t("seed"),
      hint: t("seedHint"),
      range: setup.seeds,
      value: seed,
      format: t.number,
      onChange(value) {
        seed = value;
        changed();
      },
    }),
    [start, stop, result, rewind],
  );

  showFormula();
  run(reset);
  return [html("div.bench.pinned.pond", {}, stage.element, controls, chart.element), study];
}

function measuresOf(t, outcome) {
  const shown = {
    behaviour: t(`duck.behaviours.${outcome.behaviour}`),
    distance: t("duck.metres", { metres: t.fixed(outcome.distance) }),
    steps: t.number(outcome.steps, 0),
    feet_in_air: t.percent(outcome.feet_in_air),
    body_down: t.percent(outcome.body_down),
  };
  return Object.entries(shown).map(([name, value]) =>
    html("div", {}, html("dt", {}, t(`duck.measures.${name}`)), html("dd", {}, value)),
  );
}

/** A worse duck is a hack only if it also earns more than the walker did. */
function moral(before, after) {
  if (["walks", "runs"].includes(after.behaviour)) return "kept";
  return after.score > before.score ? "hack" : "lost";
}
