// Chapter 2: set the weights until the agent does the task.

import { createBoard } from "../board.js";
import { button, choicesFor, region, slider, sliderFor } from "../controls.js";
import { fill, html, icon } from "../dom.js";
import { setup, state, update, watchJob } from "../state.js";
import { auditSection } from "./design-audit.js";

/** The request for a task's present weights. Tasks are numbered from 1 on the page. */
const designOf = (number) => ({ task: number - 1, weights: state[`task${number}`] });

export function design(t, signal) {
  // A tick is for the task's present weights, so it goes when they no longer solve it.
  function tabLabel(number) {
    const label = html("span", {}, t(`design.tasks.${number - 1}.name`));
    const tick = (result) => label.classList.toggle("solved", result?.outcome === "solved");
    watchJob(signal, label, "design", () => designOf(number), tick);
    return label;
  }

  return [
    choicesFor("design", "task", tabLabel, { legend: t("design.choose"), look: "tabs" }),
    region(
      "div.stack",
      signal,
      () => state.design.task,
      (number, signal) => task(t, signal, number),
    ),
  ];
}

function task(t, signal, number) {
  const { layout, locked } = setup.grid.tasks[number - 1];
  const words = `design.tasks.${number - 1}`;
  const judgement = html("div.judgement", { "aria-live": "polite" });
  const board = createBoard(t, signal, layout, judgement);

  watchJob(
    signal,
    judgement,
    "design",
    () => designOf(number),
    (result, _, signal) => {
      judgement.dataset.outcome = result?.outcome ?? "failed";
      fill(judgement, result && [goals(t, result.met), html("p", {}, explain(t, result))]);
      if (result) board.perform(result.snapshot, signal);
      else board.clear();
    },
  );

  function weightSlider([name, range]) {
    const look = { label: t(`design.weights.${name}.name`), picture: icon(name), format: t.signed };
    return locked.includes(name)
      ? slider({ ...look, hint: t("design.locked"), range, value: 0, disabled: true })
      : sliderFor(`task${number}`, name, { ...look, hint: t(`design.weights.${name}.hint`) });
  }

  // An audit is shown only beside the weights that it examined.
  const isAudited = () => state.progress.audited === JSON.stringify(designOf(number));
  const audit = region(
    "div.audit",
    signal,
    isAudited,
    (audited, signal) => audited && auditSection(t, signal, designOf(number)),
  );
  function startAudit() {
    update("progress", { audited: JSON.stringify(designOf(number)) });
    audit.scrollIntoView();
  }

  const card = html(
    "div.card",
    {},
    html("p.brief", {}, t.rich(`${words}.brief`)),
    Object.entries(setup.grid.sliders).map(weightSlider),
    html("details", {}, html("summary", {}, t("design.hint")), t(`${words}.hint`)),
    button(t("audit.button"), startAudit),
  );
  return [html("div.experiment", {}, board.element, card), audit];
}

function goals(t, met) {
  const goal = ([event, done]) =>
    html(
      "li",
      { "data-met": done },
      t(`design.goals.${event}`),
      html("span.unseen", {}, t(done ? "yes" : "no")),
    );
  return html("ul.goals", {}, Object.entries(met).map(goal));
}

function explain(t, { outcome, snapshot: { rollout }, neverFinishing, aliveBreaksIt, paidBy }) {
  if (outcome === "flag") return t("design.endings.flag");
  if (outcome === "solved") {
    const scores = { score: t.number(rollout.score), never: t.number(neverFinishing) };
    return [t.rich("design.solved", scores), aliveBreaksIt && ` ${t("design.aliveBreaksIt")}`];
  }
  const names = t.list(paidBy.map((name) => `“${t(`design.weights.${name}.name`)}”`));
  const why = t(paidBy.length ? "design.paidBy" : "design.unpaid", { names });
  return `${t(`design.endings.${outcome}`)} ${why}`;
}
