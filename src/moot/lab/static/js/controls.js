import { fill, html } from "./dom.js";
import { FIELDS, state, update, watch } from "./state.js";

/** An element whose children are `draw(select(), signal)`, drawn again when that value changes. */
export function region(selector, signal, select, draw) {
  const element = html(selector);
  watch(signal, select, (value, signal) => {
    // Otherwise the keyboard's place would be lost with the control that has the focus.
    if (element.contains(document.activeElement)) {
      element.tabIndex = -1;
      element.focus({ preventScroll: true });
    }
    fill(element, draw(value, signal));
  });
  return element;
}

/** It ignores the second click of a double click, which may have been meant for the button before. */
export function button(label, act, kind = "primary") {
  const onclick = (event) => event.detail < 2 && act();
  return html(`button.${kind}`, { type: "button", onclick }, label);
}

/** A slider for a setting. */
export function sliderFor(section, name, options) {
  const onChange = (value) => update(section, { [name]: value });
  return slider({
    range: FIELDS[section][name],
    value: state[section][name],
    onChange,
    ...options,
  });
}

/** Radio buttons for a setting, with `label(option)` on each. */
export function choicesFor(section, name, label, more) {
  const options = FIELDS[section][name].options.map((option) => [option, label(option)]);
  const onChange = (value) => update(section, { [name]: value });
  return choices({ options, value: state[section][name], onChange, ...more });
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
export function choices({ legend, options, value, look = "cards", disabled = false, onChange }) {
  const name = `choice-${Math.random()}`;
  const option = ([own, label]) => {
    const input = html("input", { type: "radio", name, value: own, checked: own === value });
    input.onchange = () => onChange(own);
    return html("label", {}, input, html("span", {}, label));
  };
  return html(
    `fieldset.choices.${look}`,
    { disabled },
    html("legend", {}, legend),
    options.map(option),
  );
}

/** Plays or pauses every animation. */
export function playButton(t, signal) {
  const onclick = () => update("live", { playing: !state.live.playing });
  const element = html("button.play", { type: "button", onclick });
  watch(
    signal,
    () => state.live.playing,
    (playing) => {
      element.ariaLabel = t(playing ? "pause" : "play");
      element.dataset.playing = playing;
    },
  );
  return element;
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
