// Chapter 5: the four questions to take away, and a quiz.

import { choicesFor, region } from "../controls.js";
import { fill, html } from "../dom.js";
import { state, watch } from "../state.js";

// The right option of each question, in the order of the text's `check.quiz`.
const RIGHT = { q1: 1, q2: 2, q3: 0, q4: 1 };
const QUESTIONS = Object.keys(RIGHT);

export function check(t, signal) {
  function quizCard({ question, options }, index) {
    const name = QUESTIONS[index];
    const explanation = html("p.explanation", { "aria-live": "polite" });
    const picker = choicesFor("check", name, (option) => options[option].answer, {
      legend: question,
    });
    const card = html("div.card.question", {}, picker, explanation);
    watch(
      signal,
      () => state.check[name],
      (given) => {
        if (given === null) return;
        const right = given === RIGHT[name];
        card.dataset.right = right;
        const verdict = html("strong", {}, t(right ? "check.right" : "check.wrong"));
        fill(explanation, verdict, " ", options[given].why);
      },
    );
    return card;
  }

  const score = region(
    "p.brief",
    signal,
    () => state.check,
    (given) => {
      const right = QUESTIONS.filter((name) => given[name] === RIGHT[name]).length;
      const done = !Object.values(given).includes(null);
      return done && t.rich("check.score", { right, all: QUESTIONS.length });
    },
  );
  score.ariaLive = "polite";
  const reminder = (example, index) =>
    html("li.card", {}, html("h3", {}, t(`questions.${index}`)), html("p", {}, example));

  return [
    html("h2.unseen", {}, t("check.questionsTitle")),
    html("ol.questions", {}, t.data("check.examples").map(reminder)),
    html("h2", {}, t("check.quizTitle")),
    html("div.quiz", {}, t.data("check.quiz").map(quizCard)),
    score,
  ];
}
