// Chapter 5: the four questions to take away, and a quiz.

import { choices } from "../controls.js";
import { fill, html } from "../dom.js";

// The right option of each question in the text's `check.quiz`.
const RIGHT = [1, 2, 0, 1];

export function check({ t, address }) {
  const given = RIGHT.map((_, index) =>
    address.choice(`q${index + 1}`, [...t.data(`check.quiz.${index}.options`).keys()], null),
  );
  const score = html("p.brief", { "aria-live": "polite" });

  function showScore() {
    const right = given.filter((option, index) => option === RIGHT[index]).length;
    fill(score, !given.includes(null) && t.rich("check.score", { right, all: RIGHT.length }));
  }

  function quizCard({ question, options }, index) {
    const explanation = html("p.explanation", { "aria-live": "polite" });
    const picker = choices({
      legend: question,
      options: options.map(({ answer }, option) => [option, answer]),
      value: given[index],
      onChange(option) {
        given[index] = option;
        address.save({ [`q${index + 1}`]: option });
        explain();
        showScore();
      },
    });
    const card = html("div.card.question", {}, picker, explanation);
    function explain() {
      const right = given[index] === RIGHT[index];
      card.dataset.right = right;
      fill(
        explanation,
        html("strong", {}, t(right ? "check.right" : "check.wrong")),
        " ",
        options[given[index]].why,
      );
    }
    if (given[index] !== null) explain();
    return card;
  }

  const reminder = (example, index) =>
    html("li.card", {}, html("h3", {}, t(`questions.${index}`)), html("p", {}, example));

  showScore();
  return [
    html("h2.unseen", {}, t("check.questionsTitle")),
    html("ol.questions", {}, t.data("check.examples").map(reminder)),
    html("h2", {}, t("check.quizTitle")),
    html("div.quiz", {}, t.data("check.quiz").map(quizCard)),
    score,
  ];
}
