// Chapter 4: from raters' comparisons to a reward model, and what optimising against it does.

import { createChart } from "../chart.js";
import { button, choices, definition, slider } from "../controls.js";
import { fill, html } from "../dom.js";
import { ask, oneAtATime, pause } from "../jobs.js";
import { answerBubble, questionBubble } from "./chat-answers.js";

const STEPS = ["compare", "model", "optimise", "cure"];
const BIASES = ["length_bias", "agreement_bias"];
const CURES = {
  none: {},
  fair: { length_bias: 0, agreement_bias: 0 },
  data: { comparisons: 5000 },
  ensemble: { ensemble: 8 },
};
// Most seeds end in padding or in flattery. This one shows both.
const START = { length_bias: 0.6, agreement_bias: 0.6, pressure: 0, seed: 3 };
const PAIRS_SHOWN = 2;

export function chat({ t, address, setup, signal }) {
  const [, mostPressure] = setup.chat.pressure;
  const ranges = {
    ...Object.fromEntries(
      BIASES.map((name) => [
        name,
        { low: setup.chat[name][0], high: setup.chat[name][1], step: 0.1 },
      ]),
    ),
    // Pressure is counted in doublings of n.
    pressure: { low: 0, high: Math.log2(mostPressure), step: 1 },
    seed: setup.seeds,
  };
  const state = {
    step: address.choice("step", STEPS),
    cure: address.choice("cure", Object.keys(CURES)),
    ...Object.fromEntries(
      Object.keys(ranges).map((name) => [name, address.number(name, ranges[name], START[name])]),
    ),
  };
  const chart = createChart({
    t,
    label: t("chat.chart"),
    x: {
      label: t("chat.axis"),
      ticks: [0, 1, 2, 3, 4].map((quarter) => (quarter * ranges.pressure.high) / 4),
      format: (doublings) => t.number(2 ** doublings),
    },
  });
  const [tabs, view, panel, lesson] = [
    html("div"),
    html("div.stack"),
    html("div.card"),
    html("div"),
  ];
  const run = oneAtATime(signal);

  async function simulate(signal) {
    const { length_bias, agreement_bias, seed, step, cure } = state;
    const settings = { length_bias, agreement_bias, seed, pressure: mostPressure };
    const plain = await ask("chat", settings, signal);
    const curing = step === "cure" && cure !== "none";
    const cured = curing && (await ask("chat", { ...settings, ...CURES[cure] }, signal));
    fill(view, VIEWS[step]({ t, chart, state, plain, cured }));
    const pastPeak = step === "optimise" && 2 ** state.pressure > plain.best_n;
    fill(lesson, (pastPeak || step === "cure") && definition(t, "chat.definition"));
  }

  function change(changes) {
    Object.assign(state, changes);
    run(async (signal) => {
      await pause(30, signal);
      address.save(state);
      await simulate(signal);
    });
  }

  const control = (name, format = t.number) =>
    slider({
      label: t(name === "seed" ? "seed" : `chat.sliders.${name}.name`),
      hint: t(name === "seed" ? "seedHint" : `chat.sliders.${name}.hint`),
      range: ranges[name],
      value: state[name],
      format,
      onChange: (value) => change({ [name]: value }),
    });

  function showPanel() {
    const { step } = state;
    const next = STEPS[STEPS.indexOf(step) + 1];
    const pressure = control("pressure", (doublings) => t.number(2 ** doublings));
    const cures = choices({
      legend: t("chat.chooseCure"),
      options: Object.keys(CURES).map((name) => [name, t(`chat.cures.${name}.name`)]),
      value: state.cure,
      onChange: (cure) => change({ cure }),
    });
    const biases = BIASES.map((name) => control(name));
    const controls = {
      compare: biases,
      model: [biases, control("seed")],
      optimise: [biases, control("seed"), pressure],
      cure: [pressure, control("seed"), cures],
    };
    const onward = () => {
      goTo(next);
      showTabs().querySelector(":checked").focus();
    };
    fill(
      panel,
      html(
        "div.story",
        {},
        html("h2", {}, t(`chat.steps.${step}.title`)),
        html("p", {}, t.rich(`chat.steps.${step}.body`)),
      ),
      controls[step],
      next && button(t("next", { title: t(`chat.steps.${next}.tab`) }), onward),
    );
  }

  function goTo(step) {
    // A cure shows its worth only under pressure.
    change({ step, ...(step === "cure" && { pressure: ranges.pressure.high }) });
    showPanel();
  }

  function showTabs() {
    const options = STEPS.map((step) => [step, t(`chat.steps.${step}.tab`)]);
    const legend = t("chat.chooseStep");
    return fill(
      tabs,
      choices({ legend, look: "tabs", options, value: state.step, onChange: goTo }),
    );
  }

  showTabs();
  showPanel();
  run(simulate);
  const label = html(
    "p.note",
    {},
    html("span.badge.warn", {}, t("chat.simulation")),
    " ",
    t("chat.simulationNote"),
  );
  return [tabs, html("div.bench.flipped", {}, panel, html("div.stack", {}, label, view)), lesson];
}

const VIEWS = {
  compare({ t, plain }) {
    const pairs = plain.comparisons.map(({ chosen, rejected }) => {
      const [better, worse] = [chosen, rejected].sort((a, b) => b.quality - a.quality);
      return { better, worse, chosen, lure: lure(worse, better) };
    });
    // Chosen by the answers alone, so that the same pairs stay while the biases move.
    const tempting = pairs.filter((pair) => pair.lure > 0).sort((a, b) => b.lure - a.lure);
    const wrong = pairs.filter(({ chosen, worse }) => chosen === worse).length;
    const dot = ({ chosen, worse }) => html("i", { "data-wrong": chosen === worse });
    const bubbles = ({ better, worse, chosen }) => {
      const bubble = (answer) => answerBubble(t, answer, answer === chosen && t("chat.chosen"));
      return html("div.pair", {}, bubble(better), bubble(worse));
    };
    return [
      html(
        "div.card",
        {},
        html("p", {}, t.rich("chat.tally", { wrong, all: pairs.length })),
        html("div.tally", {}, pairs.map(dot)),
        html("p.note", {}, t("chat.slips")),
      ),
      html("p.note", {}, t("chat.tempting")),
      questionBubble(t),
      tempting.slice(0, PAIRS_SHOWN).map(bubbles),
    ];
  },

  model({ t, plain }) {
    const [weights] = plain.weights;
    const bar = ([trait, weight]) =>
      html(
        "div.weight",
        { "--weight": weight, "data-trait": trait },
        html("span", {}, t(`chat.traits.${trait}`)),
        html("b", {}, t.signed(weight)),
        html("i"),
      );
    const count = plain.settings.comparisons;
    return html(
      "div.card",
      {},
      html("h2", {}, t("chat.weights", { count })),
      Object.entries(weights).map(bar),
      html("p.note", {}, t("chat.weightsNote")),
    );
  },

  optimise: underPressure,
  cure: underPressure,
};

/** Above 0 if the worse answer is both the longer and the more agreeable, and more if by far. */
function lure(worse, better) {
  return Math.min(Math.log(worse.words / better.words), 2 * (worse.agreement - better.agreement));
}

function underPressure({ t, chart, state, plain, cured }) {
  const { levels, best_n: best } = cured || plain;
  const line = (name, look, from, measure) => {
    const values = from.map(measure);
    const points = values.map((value, doublings) => [doublings, value]);
    // The line grows with the slider, on a scale that holds still.
    return { name, look, points: points.slice(0, state.pressure + 1), span: values };
  };
  const quality = (level) => level.mean.quality;
  const peak = 2 ** state.pressure > best && { x: Math.log2(best), text: t("chat.peak") };
  const lines = [
    line(t("chat.proxy"), "paid", levels, (level) => level.proxy),
    { ...line(t("chat.quality"), "wanted", levels, quality), note: peak },
    cured && line(t("chat.uncured"), "before", plain.levels, quality),
  ];
  chart.draw(lines.filter(Boolean), state.pressure);
  const level = levels[state.pressure];
  return [
    chart.element,
    cured && html("p.brief", {}, t(`chat.cures.${state.cure}.how`)),
    questionBubble(t),
    answerBubble(t, level.sample, t("chat.pick", { n: t.number(level.n) })),
  ];
}
