// Shows the chapter that the address names. A chapter is a function of
// {t, address, setup, signal} that returns its elements; `signal` aborts when the visitor leaves.

import { readAddress } from "./address.js";
import { breakIt } from "./chapters/break.js";
import { chat } from "./chapters/chat.js";
import { check } from "./chapters/check.js";
import { design } from "./chapters/design.js";
import { duck } from "./chapters/duck.js";
import { fill, html } from "./dom.js";
import { Trouble, oneAtATime } from "./jobs.js";
import { loadText } from "./text.js";

const CHAPTERS = { break: breakIt, design, duck, chat, check };
const NAMES = Object.keys(CHAPTERS);

const [main, nav, switcher, trouble] = ["chapter", "chapters", "language", "trouble"].map((id) =>
  document.getElementById(id),
);
const [setup, en, tr] = await Promise.all([
  fetch("api/setup").then((response) => response.json()),
  loadText("en"),
  loadText("tr"),
]);
const TEXTS = { en, tr };
const visit = oneAtATime(new AbortController().signal);
// Each chapter's latest address, so that a visitor comes back to it as they left it.
const addresses = {};

function show(signal) {
  const address = readAddress();
  const preferred = navigator.language.startsWith("tr") ? "tr" : "en";
  const language = address.choice("lang", Object.keys(TEXTS), preferred);
  const name = NAMES.includes(address.chapter) ? address.chapter : NAMES[0];
  const t = TEXTS[language];
  const link = (to) => {
    const settings = to === name ? {} : addresses[to]?.settings;
    return `#${to}?${new URLSearchParams({ ...settings, lang: language })}`;
  };
  addresses[name] = address;

  document.documentElement.lang = language;
  document.title = `${t(`${name}.title`)} · moot lab`;
  showNavigation(t, name, link);
  showSwitcher(address, language === "en" ? "tr" : "en");
  trouble.textContent = "";

  const next = NAMES[NAMES.indexOf(name) + 1];
  fill(
    main,
    html(
      "header.opening",
      {},
      html("h1", {}, t(`${name}.title`)),
      html("p", {}, t(`${name}.lead`)),
    ),
    CHAPTERS[name]({ t, address, setup, signal }),
    html(
      "footer",
      {},
      html("p", {}, t("share")),
      next && html("a.onward", { href: link(next) }, t("next", { title: t(`${next}.title`) })),
    ),
  );
}

function showNavigation(t, current, link) {
  const item = (name, index) =>
    html(
      "a",
      { href: link(name), "aria-current": name === current && "page" },
      html("b", {}, String(index + 1)),
      html("span", {}, t(`${name}.title`)),
    );
  nav.ariaLabel = t("chapters");
  fill(nav, NAMES.map(item));
}

function showSwitcher(address, other) {
  Object.assign(switcher, { hidden: false, lang: other, textContent: TEXTS[other]("language") });
  switcher.onclick = () => {
    address.save({ lang: other });
    visit(show);
  };
}

addEventListener("hashchange", async () => {
  await visit(show);
  main.focus();
  scrollTo(0, 0);
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Trouble)) return;
  event.preventDefault();
  trouble.textContent = TEXTS[document.documentElement.lang](`trouble.${event.reason.reason}`);
});
for (const retry of ["click", "input"]) addEventListener(retry, () => fill(trouble), true);

visit(show);
