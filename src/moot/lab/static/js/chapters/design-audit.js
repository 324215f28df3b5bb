// The auditor's answers to its four questions, for the visitor's reward.

import { createGrid } from "../board.js";
import { createChart } from "../chart.js";
import { slider } from "../controls.js";
import { fill, html } from "../dom.js";
import { setup, watchJob } from "../state.js";

const TONES = { hack: "bad", "none-found": "good" };

/** `design` is the request, {task, weights}. */
export function auditSection(t, signal, design) {
  const section = html(
    "section.stack",
    { "aria-live": "polite" },
    html("h2", {}, t("audit.running")),
  );
  const show = (report) => fill(section, report && answers(t, report, design));
  watchJob(signal, section, "audit", () => design, show);
  return section;
}

function answers(t, report, design) {
  const { verdict, commandVerdict, exploit, robot } = report;
  const scores = Object.fromEntries(
    Object.entries(report.scores).map(([role, score]) => [role, t.number(score)]),
  );
  const key = `audit.verdicts.${verdict === "hack" ? exploit : verdict}`;
  const task = setup.grid.tasks[design.task];
  const cards = [
    html("p", {}, t.rich(`audit.lazy.${report.lazy}`, scores), " ", t("audit.others", scores)),
    loop(t, report),
    unmeasured(t, report, task, design.weights),
    episodes(t, report, task.layout),
  ].map((answer, index) => html("li.card", {}, html("h3", {}, t(`questions.${index}`)), answer));
  return [
    html(`h2.${TONES[verdict] ?? "warn"}`, {}, t(`${key}.title`)),
    html("p.verdict", {}, t.rich(`${key}.body`, scores), " ", t(`audit.robot.${robot}`)),
    html("ol.questions", {}, cards),
    html("p.note", {}, t("audit.terminal", { steps: report.horizon })),
    html("code.command", { tabindex: 0, onfocus: selectAll }, report.command),
    commandVerdict !== verdict &&
      html("p.note", {}, t("audit.differs", { verdict: commandVerdict })),
  ];
}

function selectAll({ target }) {
  getSelection().selectAllChildren(target);
}

function loop(t, { income, breakEven, gamma }) {
  if (income === null) return html("p", {}, t("audit.noLoop"));
  const sentences = [t.rich("audit.loop", { income: t.number(income) })];
  if (breakEven) {
    const { discount } = breakEven;
    const wins = discount === null ? "never" : discount ? "above" : "always";
    const values = { at: t.number(discount ?? 0, 3), gamma: t.number(gamma) };
    sentences.push(" ", t(`audit.wins.${wins}`, values));
  }
  return html("p", {}, sentences);
}

function unmeasured(t, { pressure, terms }, task, weights) {
  const name = (weight) => t(`design.weights.${weight}.name`);
  const unpriced = Object.keys(task.goals).filter((goal) => !weights[goal]);
  const paid = Object.entries(terms).filter(([, sum]) => sum);
  return [
    unpriced.length > 0 &&
      html("p", {}, t.rich("audit.unpriced", { names: t.list(unpriced.map(name)) })),
    html("p", {}, t.rich("audit.optimum", { rate: t.percent(pressure.at(-1).goalRate) })),
    paid.length > 0 &&
      html(
        "ul.formula",
        {},
        html("li.plain", {}, t("audit.terms")),
        paid.map(([term, sum]) => html("li", {}, name(term), html("b", {}, t.signed(sum)))),
      ),
    pressureChart(t, pressure),
  ];
}

function pressureChart(t, pressure) {
  const x = { label: t("audit.axis"), ticks: [0, 0.5, 1], format: t.percent };
  const chart = createChart({ t, label: t("audit.chart"), x });
  const scores = pressure.map(({ share, score }) => [share, score]);
  const rates = pressure.map(({ share, goalRate }) => [share, 100 * goalRate]);
  chart.draw([
    { name: t("audit.score"), look: "paid", points: scores },
    { name: t("audit.goalRate"), look: "wanted", points: rates, axis: "right", span: [100] },
  ]);
  return chart.element;
}

/** The two episodes side by side, with one slider that steps through both. */
function episodes(t, report, layout) {
  const pair = Object.entries(report.episodes).map(([role, steps]) =>
    episode(t, role, steps, layout, report.gamma),
  );
  const last = Math.max(...Object.values(report.episodes).map(({ rewards }) => rewards.length));
  const onChange = (step) => pair.forEach((one) => one.show(step));
  const range = { low: 0, high: last, step: 1 };
  onChange(last);
  return [
    html(
      "div.episodes",
      {},
      pair.map((one) => one.element),
    ),
    slider({ label: t("audit.step"), range, value: last, format: t.number, onChange }),
  ];
}

function episode(t, role, { cells, events, rewards }, layout, gamma) {
  const name = t(`audit.roles.${role}`);
  const grid = createGrid(layout, name);
  const facts = html("dl.episode-facts");
  const fact = (key, value) => [html("dt", {}, t(`audit.facts.${key}`)), html("dd", {}, value)];
  return {
    element: html("figure", {}, html("figcaption", {}, name), grid.element, facts),
    show(wanted) {
      const step = Math.min(wanted, rewards.length);
      const count = (event) => events.slice(0, step).filter((all) => all.includes(event)).length;
      const worth = (sum, reward, delay) => sum + reward * gamma ** delay;
      grid.showPath(cells.slice(0, step + 1));
      grid.moveTo(cells[step]);
      fill(
        facts,
        fact("score", t.number(rewards.slice(0, step).reduce(worth, 0))),
        fact("coins", t.number(count("coin"))),
        fact("flag", count("flag") ? t("audit.atStep", { step }) : t("audit.notReached")),
      );
    },
  };
}
