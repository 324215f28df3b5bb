// The published Open Duck results beside ours, which are the recorded output of `moot duck`.

import { button, paragraphs, region, table } from "../controls.js";
import { html } from "../dom.js";
import { setup, state, update } from "../state.js";

const SOURCE = "https://github.com/fport/open-duck-mac";
const PREDICTED = ["fast", "energy", "feet"];
const ABLATION = ["feet", "feet-no-hop", "feet-no-alive", "feet-neither", "feet-upright"];

/** A reward's results would give its prediction away, so they wait until it has been trained. */
export function duckStudy(t, signal) {
  const revealed = () => {
    const trained = Object.values(state.duckRuns).filter((run) => run.verdict);
    const known = (trial) => trained.some((run) => run.reward === trial);
    const all = state.progress.studyRevealed || PREDICTED.every(known);
    return all ? [...PREDICTED, "control"] : PREDICTED.filter(known);
  };
  const reveal = () => update("progress", { studyRevealed: true });
  return region("section.study.stack", signal, revealed, (trials) => {
    const hidden = PREDICTED.filter((trial) => !trials.includes(trial));
    const names = t.list(hidden.map((trial) => `“${t(`duck.trials.${trial}`)}”`));
    return [
      html("h2", {}, t("study.title")),
      trials.length > 0 && results(t, trials),
      hidden.length > 0 && [
        html("p", {}, t("study.hidden", { names })),
        button(t("study.reveal"), reveal, "quiet"),
      ],
    ];
  });
}

function results(t, trials) {
  const runsOf = (trial) => setup.duck.results.runs.filter((run) => run.trial === trial);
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
    trials.map((trial) => [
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
  return [
    html("p", {}, t("study.intro"), " ", html("a", { href: SOURCE }, "fport/open-duck-mac")),
    comparison,
    html("p.note", {}, t("study.note")),
    trials.includes("feet") && [
      html("h2", {}, t("study.whyTitle")),
      paragraphs(t, "study.why"),
      ablation,
      paragraphs(t, "study.found"),
    ],
  ];
}
