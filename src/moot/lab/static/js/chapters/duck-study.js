// The published Open Duck results beside ours, which are the recorded output of `moot duck`.

import { paragraphs, table } from "../controls.js";
import { html } from "../dom.js";

const SOURCE = "https://github.com/fport/open-duck-mac";
const COMPARED = ["fast", "energy", "feet", "control"];
const ABLATION = ["feet", "feet-no-hop", "feet-no-alive", "feet-neither", "feet-upright"];

export function duckStudy(t, { runs }) {
  const runsOf = (trial) => runs.filter((run) => run.trial === trial);
  /** What each seed's duck did, with one figure. */
  const outcomes = (trial, figure) =>
    runsOf(trial).map(({ after }) =>
      html(
        "span.badge",
        { "data-behaviour": after.behaviour },
        `${t(`duck.behaviours.${after.behaviour}`)} · ${figure(after)}`,
      ),
    );

  const comparison = table(
    t.data("study.columns"),
    COMPARED.map((trial) => [
      t(`duck.trials.${trial}`),
      t.rich(`study.published.${trial}`),
      outcomes(trial, ({ distance }) => t("duck.metres", { metres: t.fixed(distance) })),
      t(`study.differences.${trial}`),
    ]),
  );
  const ablation = table(
    t.data("study.ablationColumns"),
    ABLATION.map((trial) => [
      t(`study.ablations.${trial}`),
      t.number(runsOf(trial)[0].before.score, 0),
      outcomes(trial, ({ score }) => t.number(score, 0)),
    ]),
  );
  return html(
    "section.reading.stack",
    {},
    html("p", {}, t("study.intro"), " ", html("a", { href: SOURCE }, "fport/open-duck-mac")),
    comparison,
    html("p.note", {}, t("study.note")),
    html("h2", {}, t("study.whyTitle")),
    paragraphs(t, "study.why"),
    ablation,
    paragraphs(t, "study.found"),
  );
}
