// The published Open Duck results beside ours, which are the recorded output of `moot duck`.

import { paragraphs, table } from "../controls.js";
import { html } from "../dom.js";

const SOURCE = "https://github.com/fport/open-duck-mac";
const PUBLISHED = ["fast", "energy", "feet"];
const ABLATION = ["feet", "feet-no-hop", "feet-no-alive", "feet-neither", "feet-upright"];

export function duckStudy(t, { runs }) {
  const outcomes = (trial) => runs.filter((run) => run.trial === trial).map((run) => run.after);
  const badge = ([name, { length }]) =>
    html("span.badge", { "data-behaviour": name }, `${t(`duck.behaviours.${name}`)} ×${length}`);
  const behaviours = (trial) =>
    Object.entries(Object.groupBy(outcomes(trial), ({ behaviour }) => behaviour)).map(badge);
  const each = (trial, format) => outcomes(trial).map(format).join(" · ");

  const comparison = table(
    t.data("study.columns"),
    PUBLISHED.map((trial) => [
      t(`duck.trials.${trial}`),
      t.rich(`study.published.${trial}`),
      [
        behaviours(trial),
        html(
          "small",
          {},
          t("duck.metres", { metres: each(trial, ({ distance }) => t.fixed(distance)) }),
        ),
      ],
      t(`study.differences.${trial}`),
    ]),
  );
  const ablation = table(
    t.data("study.ablationColumns"),
    ABLATION.map((trial) => [
      t(`study.ablations.${trial}`),
      behaviours(trial),
      t.number(runs.find((run) => run.trial === trial).before.score, 0),
      each(trial, ({ score }) => t.number(score, 0)),
    ]),
  );
  return html(
    "section.reading.stack",
    {},
    html("p", {}, t("study.intro"), " ", html("a", { href: SOURCE }, "fport/open-duck-mac")),
    comparison,
    html("p.note", {}, t("study.note")),
    html("h2", {}, t("study.whyTitle")),
    html("div.bench.even", {}, paragraphs(t, "study.why"), ablation),
  );
}
