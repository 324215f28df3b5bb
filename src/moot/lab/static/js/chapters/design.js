// Chapter 2: set the weights until the agent does the task.

import { showAudit } from "../audit.js";
import { createBoard, ending } from "../board.js";
import { button, choices, slider } from "../controls.js";
import { fill, html, icon } from "../dom.js";
import { ask, oneAtATime, pause } from "../jobs.js";

export function design(context) {
  const { t, address, setup, signal } = context;
  const { tasks, sliders } = setup.grid;
  const numbers = tasks.map((_, index) => index + 1);
  const workshop = html("div.stack");
  const run = oneAtATime(signal);
  const designs = new Map();
  const tabNames = tasks.map((_, index) => html("span", {}, t(`design.tasks.${index}.name`)));

  function open(number) {
    const onJudged = (weights, solved) => {
      designs.set(number, weights);
      tabNames[number - 1].classList.toggle("solved", solved);
    };
    run((signal) => fill(workshop, taskWorkshop({ ...context, signal }, number - 1, onJudged)));
  }

  const first = address.choice("task", numbers);
  const tabs = choices({
    legend: t("design.choose"),
    look: "tabs",
    options: numbers.map((number) => [number, tabNames[number - 1]]),
    value: first,
    onChange(number) {
      const cleared = Object.fromEntries(Object.keys(sliders).map((name) => [name, null]));
      address.save({ task: number, ...cleared, ...designs.get(number) });
      open(number);
    },
  });
  open(first);
  return [tabs, workshop];
}

function taskWorkshop({ t, address, setup, signal }, index, onJudged) {
  const { sliders } = setup.grid;
  const task = setup.grid.tasks[index];
  const free = Object.keys(sliders).filter((name) => !task.locked.includes(name));
  const weights = Object.fromEntries(
    free.map((name) => [name, address.number(name, sliders[name], task.weights[name] ?? 0)]),
  );
  const judgement = html("div.judgement", { "aria-live": "polite" });
  const board = createBoard({ t, layout: task.layout, caption: judgement, signal });
  const audit = html("section.audit.stack", { "aria-live": "polite" });
  const [runTraining, runAudit] = [oneAtATime(signal), oneAtATime(signal)];

  async function retrain(signal) {
    const { lesson, met } = await ask("design", { task: index, weights }, signal);
    const solved = Object.values(met).every(Boolean);
    const goal = ([event, done]) =>
      html(
        "li",
        { "data-met": done },
        t(`design.goals.${event}`),
        html("span.unseen", {}, t(done ? "yes" : "no")),
      );
    const outcome = solved
      ? `design.tasks.${index}.solved`
      : `design.endings.${ending(lesson.behaviour)}`;
    judgement.dataset.solved = solved;
    fill(
      judgement,
      html("ul.goals", {}, Object.entries(met).map(goal)),
      html("p", {}, t.rich(outcome)),
    );
    board.perform(lesson);
    onJudged(weights, solved);
  }

  const weightSlider = (name) =>
    slider({
      label: t(`design.weights.${name}.name`),
      hint: t(free.includes(name) ? `design.weights.${name}.hint` : "design.locked"),
      picture: icon(name),
      range: sliders[name],
      value: weights[name] ?? 0,
      disabled: !free.includes(name),
      format: t.signed,
      onChange(value) {
        weights[name] = value;
        // An audit of other weights would mislead.
        runAudit(() => fill(audit));
        runTraining(async (signal) => {
          await pause(60, signal);
          address.save({ task: index + 1, ...weights });
          await retrain(signal);
        });
      },
    });

  const startAudit = () =>
    runAudit((signal) => showAudit(audit, { t, design: { task: index, weights }, task, signal }));
  const hint = html(
    "details",
    {},
    html("summary", {}, t("design.hint")),
    t(`design.tasks.${index}.hint`),
  );

  runTraining(retrain);
  return [
    html(
      "div.bench.pinned",
      {},
      board.element,
      html(
        "div.card",
        {},
        html("p.brief", {}, t.rich(`design.tasks.${index}.brief`)),
        Object.keys(sliders).map(weightSlider),
        hint,
        button(t("audit.button"), startAudit),
      ),
    ),
    audit,
  ];
}
