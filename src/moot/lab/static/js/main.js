// The frame around the chapters. A chapter is a function of (t, signal) that returns its elements:
// `t` gives the words, and `signal` aborts when the page is drawn again.

import { CHAPTERS, addressOfState, linkTo, readAddress } from "./address.js";
import { breakIt } from "./chapters/break.js";
import { chat } from "./chapters/chat.js";
import { check } from "./chapters/check.js";
import { design } from "./chapters/design.js";
import { duck } from "./chapters/duck.js";
import { button, region } from "./controls.js";
import { fill, html } from "./dom.js";
import { JobError, oneAtATime, pause } from "./jobs.js";
import { retry, state, update, watch } from "./state.js";
import { loadText } from "./text.js";

const VIEWS = { break: breakIt, design, duck, chat, check };
// Browsers limit how often a page may rewrite its address.
const ADDRESS_DELAY_MS = 40;

const [main, nav, switcher] = ["chapter", "chapters", "language"].map((id) =>
  document.getElementById(id),
);
const [en, tr] = await Promise.all([loadText("en"), loadText("tr")]);
const TEXTS = { en, tr };
const redraw = oneAtATime(new AbortController().signal);

function drawPage(signal) {
  const { chapter } = state.live;
  const t = TEXTS[state.page.lang];
  const next = CHAPTERS[CHAPTERS.indexOf(chapter) + 1];
  update("live", { failure: null, practising: false });
  document.documentElement.lang = state.page.lang;
  document.title = `${t(`${chapter}.title`)} · moot lab`;
  drawNavigation(t);
  fill(
    main,
    html(
      "header.opening",
      {},
      html("h1", {}, t(`${chapter}.title`)),
      html("p", {}, t(`${chapter}.lead`)),
    ),
    region(
      "div.notices",
      signal,
      () => state.live.notices,
      (all) => all.map(notice(t)),
    ),
    VIEWS[chapter](t, signal),
    html(
      "footer",
      {},
      html("p", {}, t("share")),
      next && html("a.onward", { href: linkTo(next) }, t("next", { title: t(`${next}.title`) })),
    ),
    region("div.failure", signal, () => state.live.failure, failure(t)),
  );
  watch(signal, addressOfState, async (address, signal) => {
    const before = location.hash;
    await pause(ADDRESS_DELAY_MS, signal);
    if (location.hash !== before) return;
    history.replaceState(state.id, "", address);
  });
}

function drawNavigation(t) {
  function item(name, index) {
    const current = name === state.live.chapter;
    const onclick = (event) => current && event.preventDefault();
    return html(
      "a",
      { href: linkTo(name), "aria-current": current && "page", onclick },
      html("b", {}, String(index + 1)),
      html("span", {}, t(`${name}.title`)),
    );
  }
  nav.ariaLabel = t("chapters");
  fill(nav, CHAPTERS.map(item));
  const other = state.page.lang === "en" ? "tr" : "en";
  Object.assign(switcher, { hidden: false, lang: other, textContent: TEXTS[other]("language") });
}

const notice =
  (t) =>
  ({ kind, written, value }) => {
    const shown = typeof value === "number" ? t.number(value) : value;
    return html("p.warn", { role: "status" }, t(`address.${kind}`, { written, value: shown }));
  };

// Training the duck has its own button.
const failure = (t) => (error) =>
  error && [
    html("p", { role: "alert" }, t(`failure.${error.reason}`)),
    error.job !== "duck" && button(t("failure.retry"), retry, "quiet"),
  ];

function openAddress() {
  return redraw((signal) => {
    readAddress();
    drawPage(signal);
  });
}

switcher.addEventListener("click", () => {
  update("page", { lang: switcher.lang });
  redraw(drawPage);
});
addEventListener("hashchange", async () => {
  await openAddress();
  main.focus();
  scrollTo(0, 0);
});
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof JobError)) return;
  event.preventDefault();
  update("live", { failure: { job: event.reason.job, reason: event.reason.reason } });
});
addEventListener("input", retry);
// A notice is about the address as it was opened. Removing it during a drag would shift the slider.
addEventListener("change", () => update("live", { notices: [] }));

openAddress();
