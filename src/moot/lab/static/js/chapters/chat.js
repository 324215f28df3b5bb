// Chapter 4: from raters' comparisons to a reward model, and what optimising against it does.

import { createChart } from "../chart.js";
import { button, choicesFor, definition, region, sliderFor } from "../controls.js";
import { fill, html } from "../dom.js";
import { FIELDS, state, watch, watchJob } from "../state.js";
import { answerBubble, questionBubble } from "./chat-answers.js";

const PAIRS_SHOWN = 2;
const BIASES = ["length_bias", "agreement_bias"];
// A view gives its `figure`, the `details` under it, and whether quality is seen to turn down.
const STEPS = {
  compare: { view: comparisons, sliders: BIASES },
  model: { view: rewardModel, sliders: [...BIASES, "seed"] },
  optimise: { view: underPressure, sliders: ["pressure", ...BIASES, "seed"] },
  cure: { view: underPressure, sliders: ["pressure", "seed"] },
};

export function chat(t, signal) {
  const tabs = choicesFor("chat", "step", (step) => t(`chat.steps.${step}.tab`), {
    legend: t("chat.chooseStep"),
    look: "tabs",
  });
  return [
    tabs,
    html(
      "p.note",
      {},
      html("span.badge.warn", {}, t("chat.simulation")),
      " ",
      t("chat.simulationNote"),
    ),
    region(
      "div.stack",
      signal,
      () => state.chat.step,
      (step, signal) => drawStep(t, signal, step, tabs),
    ),
  ];
}

function drawStep(t, signal, step, tabs) {
  const [figure, details, lesson] = [html("div.result"), html("div.stack"), html("div")];
  const experiment = html("div.experiment", {}, figure, controls(t, step, tabs), details);
  const request = () => {
    const { length_bias, agreement_bias, seed, cure } = state.chat;
    return { length_bias, agreement_bias, seed, cure: step === "cure" ? cure : "none" };
  };
  watchJob(signal, figure, "chat", request, (run, { cure }, signal) =>
    watch(
      signal,
      () => state.chat.pressure,
      (pressure) => {
        const view = run ? STEPS[step].view(t, run, pressure, cure) : {};
        fill(figure, view.figure);
        fill(details, view.details);
        fill(lesson, view.turnsDown && definition(t, "chat.definition"));
      },
    ),
  );
  return [experiment, lesson];
}

function controls(t, step, tabs) {
  const steps = Object.keys(STEPS);
  const next = steps[steps.indexOf(step) + 1];
  const control = (name) =>
    sliderFor("chat", name, {
      label: t(name === "seed" ? "seed" : `chat.sliders.${name}.name`),
      hint: t(name === "seed" ? "seedHint" : `chat.sliders.${name}.hint`),
      format: name === "pressure" ? candidates(t) : t.number,
    });
  const onward = () => {
    const tab = tabs.querySelector(`[value=${next}]`);
    tab.click();
    tab.focus();
  };
  return html(
    "div.card",
    {},
    html(
      "div.story",
      {},
      html("h2", {}, t(`chat.steps.${step}.title`)),
      html("p", {}, t.rich(`chat.steps.${step}.body`)),
    ),
    step === "cure" &&
      choicesFor("chat", "cure", (name) => t(`chat.cures.${name}.name`), {
        legend: t("chat.chooseCure"),
      }),
    STEPS[step].sliders.map(control),
    next && button(t("next", { title: t(`chat.steps.${next}.tab`) }), onward),
  );
}

/** Pressure is counted in doublings of the number of candidate answers. */
const candidates = (t) => (doublings) => t.number(2 ** doublings);

function comparisons(t, { comparisons, mistakes, unbiasedMistakes }) {
  const pairs = comparisons.map(({ chosen, rejected }) => {
    const [better, worse] = [chosen, rejected].sort((a, b) => b.quality - a.quality);
    return { better, worse, chosen, wrong: chosen.quality < rejected.quality };
  });
  const extra = ({ better, worse }) =>
    worse.padding + worse.flattery - better.padding - better.flattery;
  // Chosen by the answers alone, so that the same pairs stay while the biases move.
  const tempting = pairs
    .filter((pair) => pair.worse.quality < pair.better.quality && extra(pair) > 0)
    .sort((a, b) => extra(b) - extra(a));
  const bubbles = ({ better, worse, chosen }) => {
    const bubble = (answer) => answerBubble(t, answer, answer === chosen && t("chat.chosen"));
    return html("div.pair", {}, bubble(better), bubble(worse));
  };
  return {
    figure: html(
      "div.card",
      {},
      html("p", {}, t.rich("chat.tally", { wrong: mistakes, all: pairs.length })),
      html(
        "div.tally",
        {},
        pairs.map(({ wrong }) => html("i", { "data-wrong": wrong })),
      ),
      html("p.note", {}, t("chat.unbiasedTally", { wrong: unbiasedMistakes })),
    ),
    details: [
      html("p.note", {}, t("chat.tempting")),
      questionBubble(t),
      tempting.slice(0, PAIRS_SHOWN).map(bubbles),
    ],
  };
}

function rewardModel(t, { comparisons, coefficients, learned }) {
  const scale = Math.max(
    1.5,
    ...Object.values(coefficients).map((weight) => Math.max(weight, -3 * weight)),
  );
  const bar = ([trait, weight]) =>
    html(
      "div.weight",
      { "--share": weight / scale, "data-trait": trait },
      html("span", {}, t(`chat.traits.${trait}`)),
      html("b", {}, t.signed(weight)),
      html("i"),
    );
  const reading = ([trait, verdict]) =>
    html(
      "p",
      {},
      html("strong", {}, t(`chat.traits.${trait}`), ": "),
      t(`chat.learned.${verdict}`),
    );
  return {
    figure: html(
      "div.card",
      {},
      html("h2", {}, t("chat.weights", { count: comparisons.length })),
      Object.entries(coefficients).map(bar),
    ),
    details: Object.entries(learned).map(reading),
  };
}

function underPressure(t, { levels }, pressure, cure) {
  const level = levels[pressure];
  const [peak, cured] = [levels[level.peak], cure !== "none"];
  const turnsDown = level.trend === "turns";
  const line = (measure, look) => {
    const values = levels.map((level) => level[measure]);
    const points = values.map((value, doublings) => [doublings, value]);
    // The line grows with the slider, on a scale that holds still.
    return {
      name: t(`chat.lines.${measure}`),
      look,
      points: points.slice(0, pressure + 1),
      span: values,
    };
  };
  const ticks = [0, 1, 2, 3, 4].map((quarter) => (quarter * FIELDS.chat.pressure.high) / 4);
  const x = { label: t("chat.axis"), ticks, format: candidates(t) };
  const chart = createChart({ t, label: t("chat.chart"), x });
  chart.mark(pressure);
  chart.draw([
    line("proxy", "paid"),
    { ...line("quality", "wanted"), note: turnsDown && { x: level.peak, text: t("chat.peak") } },
    ...(cured ? [line("uncured", "before")] : []),
  ]);
  const values = {
    first: t.signed(levels[0].quality),
    now: t.signed(level.quality),
    peak: t.signed(peak.quality),
    peakAt: t.number(peak.n),
    uncured: t.signed(level.uncured),
    proxy: t.signed(level.proxy),
  };
  const headline = t(
    cured ? `chat.cureVerdicts.${level.cure}` : `chat.trends.${level.trend}.title`,
  );
  chart.element.prepend(html("h2", {}, headline));
  return {
    figure: chart.element,
    details: [
      html(
        "p.verdict",
        {},
        cured && [t.rich("chat.compared", values), " "],
        t.rich(`chat.trends.${level.trend}.body`, values),
      ),
      cured && html("p.note", {}, t(`chat.cures.${cure}.idea`)),
      questionBubble(t),
      answerBubble(t, level.sample, t("chat.pick", { n: t.number(level.n) })),
    ],
    turnsDown,
  };
}
