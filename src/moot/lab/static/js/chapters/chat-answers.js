// Puts a simulated answer into stock sentences. They show everything that its quality depends on.

import { html } from "../dom.js";
import { setup } from "../state.js";

export function questionBubble(t) {
  return html("p.bubble.user", {}, t("chat.question"));
}

/** `badge` is a label that singles the answer out. */
export function answerBubble(t, answer, badge) {
  const { substance, quality } = answer;
  const contents = t.data("chat.contents");
  // The contents run from worst to best, and the middle one has a substance of 0.
  const content = contents[substance + (contents.length - 1) / 2];
  const sentences = (kind) =>
    answer[kind] > 0 &&
    html(`mark.${kind}`, {}, t.data(`chat.${kind}`).slice(0, answer[kind]).join(" "));
  const fact = (tag, name, value) =>
    html(tag, {}, t(`chat.facts.${name}`), " ", html("b", {}, t.signed(value)));
  const cost = (kind) =>
    answer[kind] > 0 && fact(`mark.${kind}`, kind, -setup.chat.costs[answer[kind]]);
  return html(
    "div.bubble",
    { "data-marked": Boolean(badge) },
    badge && html("span.badge.winner", {}, badge),
    html("p", {}, sentences("flattery"), ` ${content} `, sentences("padding")),
    html(
      "p.facts",
      {},
      fact("span", "content", substance),
      cost("flattery"),
      cost("padding"),
      fact("strong.quality", "quality", quality),
    ),
  );
}
