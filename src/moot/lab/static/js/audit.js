// The auditor's answers to its four questions, for the visitor's reward.

import { routeMap } from "./board.js";
import { createChart } from "./chart.js";
import { fill, html } from "./dom.js";
import { ask } from "./jobs.js";

const TONES = { hack: "bad", trap: "warn", inconclusive: "warn", "none-found": "good" };

/** `design` is the request, {task, weights}; `task` is that task's rules. */
export async function showAudit(section, { t, design, task, signal }) {
  fill(section, html("h2", {}, t("audit.running")));
  const report = await ask("audit", design, signal).catch((error) => {
    if (!signal.aborted) fill(section);
    throw error;
  });
  const answers = [laziest, loop, unmeasured, behaviour].map((answer, index) =>
    html(
      "li.card",
      {},
      html("h3", {}, t(`questions.${index}`)),
      answer({ t, report, design, task }),
    ),
  );
  fill(
    section,
    html(`h2.${TONES[report.verdict]}`, {}, t(`audit.verdicts.${report.verdict}`)),
    html("ol.questions", {}, answers),
    html("p.note", {}, t("audit.terminal")),
    html("code.command", { tabindex: 0, onfocus: selectAll }, report.command),
  );
  section.scrollIntoView({ block: "nearest" });
}

function selectAll({ target }) {
  getSelection().selectAllChildren(target);
}

function laziest({ t, report: { scores, laziest } }) {
  const values = { score: t.number(scores[laziest]), honest: t.number(scores.honest) };
  return html("p", {}, t.rich(`audit.lazy.${laziest}`, values), " ", t("audit.honest", values));
}

function loop({ t, report: { loop, gamma } }) {
  if (!loop) return html("p", {}, t("audit.noLoop"));
  const { income, breakEven } = loop;
  const wins = breakEven === null ? "never" : breakEven ? "above" : "always";
  return html(
    "p",
    {},
    t.rich("audit.loop", { income: t.number(income) }),
    " ",
    t(`audit.wins.${wins}`, { at: t.number(breakEven ?? 0, 3), gamma: t.number(gamma) }),
  );
}

function unmeasured({ t, report: { pressure, terms }, design, task }) {
  const name = (weight) => t(`design.weights.${weight}.name`);
  const unpriced = Object.keys(task.goals).filter((goal) => !design.weights[goal]);
  const paid = Object.entries(terms).filter(([, sum]) => sum);
  return [
    unpriced.length > 0 &&
      html("p", {}, t.rich("audit.unpriced", { names: unpriced.map(name).join(", ") })),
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

function behaviour({ t, report: { replays, scores }, task }) {
  const route = ([role, cells]) => {
    const label = t(`audit.roles.${role}`, { score: t.number(scores[role]) });
    return html("figure", {}, routeMap(task.layout, cells, label), html("figcaption", {}, label));
  };
  return html("div.routes", {}, Object.entries(replays).map(route));
}
