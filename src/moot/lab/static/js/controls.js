import { html } from "./dom.js";

export function button(label, onclick, kind = "primary") {
  return html(`button.${kind}`, { type: "button", onclick }, label);
}

/** A labelled range input that shows its value, through `format`. */
export function slider({ label, hint, picture, range, value, format, disabled = false, onChange }) {
  const { low, high, step } = range;
  const input = html("input", { type: "range", min: low, max: high, step, value, disabled });
  const shown = html("span.value", { "aria-hidden": "true" });
  const show = () => {
    shown.textContent = format(input.valueAsNumber);
    input.ariaValueText = shown.textContent;
    // The track is filled from zero, so that a penalty grows leftwards.
    const share = (input.valueAsNumber - low) / (high - low);
    input.style.setProperty("--from", high > 0 ? 0 : share);
    input.style.setProperty("--to", high > 0 ? share : 1);
  };
  input.addEventListener("input", () => {
    show();
    onChange(input.valueAsNumber);
  });
  show();
  const name = html("span.name", {}, label, hint && html("small", {}, hint));
  return html("label.slider", { "data-penalty": high <= 0 }, picture, name, shown, input);
}

/** Radio buttons for `options`, a list of [value, label]. `look` is "cards", "chips" or "tabs". */
export function choices({ legend, options, value, look = "cards", onChange }) {
  const name = `choice-${Math.random()}`;
  const option = ([own, label]) => {
    const input = html("input", { type: "radio", name, value: own, checked: own === value });
    input.onchange = () => onChange?.(own);
    return html("label", {}, input, html("span", {}, label));
  };
  return html(`fieldset.choices.${look}`, {}, html("legend", {}, legend), options.map(option));
}

/** A button that switches between playing and paused; `playing` tells which. */
export function playButton(t, playing, onChange) {
  const control = { playing, element: button("", () => set(!control.playing, onChange), "play") };
  function set(value, then) {
    control.playing = value;
    control.element.ariaLabel = t(value ? "pause" : "play");
    control.element.dataset.playing = value;
    then?.();
  }
  set(playing);
  return control;
}

export function guessVerdict(t, right) {
  return html(`p.badge.${right ? "good" : "warn"}`, {}, t(right ? "guessedRight" : "guessedWrong"));
}

export function paragraphs(t, key) {
  const paragraph = (_, index) => html("p", {}, t.rich(`${key}.${index}`));
  return html("div.stack", {}, t.data(key).map(paragraph));
}

/** The box in which a chapter names its idea. */
export function definition(t, key) {
  return html(
    "aside.definition",
    {},
    html("div", {}, html("p.eyebrow", {}, t("itHasAName")), html("h2", {}, t(`${key}.name`))),
    paragraphs(t, `${key}.body`),
  );
}

/** A table whose first column names its rows. On a phone, each row becomes a card. */
export function table(columns, rows) {
  const row = ([name, ...cells]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, name),
      cells.map((cell, index) => html("td", { "data-column": columns[index + 1] }, cell)),
    );
  const head = html(
    "tr",
    {},
    columns.map((name) => html("th", { scope: "col" }, name)),
  );
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(row)));
}
