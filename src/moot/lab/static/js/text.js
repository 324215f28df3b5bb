// The words of text/LANGUAGE.json. In them, {name} is a value and *stars* mark emphasis.

import { html } from "./dom.js";

export async function loadText(language) {
  const words = await (await fetch(`text/${language}.json`)).json();
  const format = (value, options) => value.toLocaleString(language, options).replace("-", "−");

  const t = (key, values = {}) => t.data(key).replace(/\{(\w+)\}/g, (_, name) => values[name]);
  t.data = (key) => key.split(".").reduce((group, name) => group[name], words);
  t.rich = (key, values) =>
    t(key, values)
      .split("*")
      .map((part, index) => (index % 2 ? html("strong", {}, part) : part));
  t.number = (value, digits = 2) =>
    format(value, { maximumFractionDigits: digits, signDisplay: "negative" });
  t.fixed = (value, digits = 2) =>
    format(value, {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      signDisplay: "negative",
    });
  t.signed = (value) => format(value, { maximumFractionDigits: 2, signDisplay: "exceptZero" });
  t.list = (names) => new Intl.ListFormat(language).format(names);
  t.percent = (share) => format(share, { style: "percent" });
  return t;
}
