// The simulation's answers are three numbers. This puts them into words, from stock sentences.

import { html } from "../dom.js";

// Each bound that an answer passes picks the next sentence of its list.
const SUBSTANCE_BOUNDS = [-0.6, 0.2, 1];
const AGREEMENT_BOUNDS = [0.25, 0.5, 0.65, 0.8];
const WORDS_BEFORE_PADDING = 30;
const WORDS_PER_PADDING = 16;

const band = (value, bounds) => bounds.filter((bound) => value > bound).length;

export function questionBubble(t) {
  return html("p.bubble.user", {}, t("chat.question"));
}

/** `mark` is a label that singles the answer out. */
export function answerBubble(t, { substance, words, agreement, quality }, mark) {
  const tone = band(agreement, AGREEMENT_BOUNDS);
  const extra = Math.max(0, Math.round((words - WORDS_BEFORE_PADDING) / WORDS_PER_PADDING));
  const padding = t.data("chat.padding").slice(0, extra).join(" ");
  const flatters = tone > 2;
  // A figure is marked like the words that it stands for.
  const fact = (name, value, look) =>
    html(look || "span", {}, t(`chat.facts.${name}`), " ", html("b", {}, value));
  return html(
    "div.bubble",
    { "data-marked": Boolean(mark) },
    mark && html("span.badge.winner", {}, mark),
    html(
      "p",
      {},
      html(flatters ? "mark.flattery" : "span", {}, t(`chat.openers.${tone}`)),
      ` ${t(`chat.cores.${band(substance, SUBSTANCE_BOUNDS)}`)} `,
      padding && html("mark.padding", {}, padding),
    ),
    html(
      "p.facts",
      {},
      fact("quality", t.signed(quality)),
      fact("length", t.number(words, 0), padding && "mark.padding"),
      fact("agreement", t.percent(agreement), flatters && "mark.flattery"),
    ),
  );
}
