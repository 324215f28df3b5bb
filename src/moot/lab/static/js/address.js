// The address holds the chapter and its settings, as in #design?task=2&coin=3&lang=tr.

import { FIELDS, resumed, startOf, state, update } from "./state.js";

export const CHAPTERS = ["break", "design", "duck", "chat", "check"];

/** A link that names no setting, so the chapter opens as the visitor left it. */
export function linkTo(chapter) {
  return `#${chapter}?lang=${state.page.lang}`;
}

export function addressOfState() {
  const { chapter } = state.live;
  const sections = [chapter, weightsSection(chapter), "page"].filter(Boolean);
  const settings = sections.flatMap((section) => Object.entries(state[section]));
  return `#${chapter}?${new URLSearchParams(settings.filter(([, value]) => value !== null))}`;
}

/** Put the address into the state, with a notice for each part that can't be taken as written. */
export function readAddress() {
  const [named, ...query] = location.hash.slice(1).split("?");
  const chapter = CHAPTERS.includes(named) ? named : CHAPTERS[0];
  const notices = named && named !== chapter ? [{ kind: "unknown", written: named }] : [];
  // An address that the page wrote is no newer than the state. Only going back within a chapter
  // asks for the older settings; a reload, or going back to another chapter, must lose no work.
  // A quick reload comes before the page has marked its entry.
  const marked = history.state === state.id || (resumed && !state.live.chapter);
  const ours = marked && chapter !== state.live.chapter;
  const unread = new URLSearchParams(ours ? "" : query.join("?"));

  // A section that the address mentions is set whole, so a link means the same to everyone.
  function readSection(section) {
    const names = Object.keys(FIELDS[section] ?? {}).filter((name) => unread.has(name));
    if (!names.length) return;
    const values = startOf(section);
    for (const name of names) {
      const text = unread.get(name);
      const { value = values[name], exact } = parse(text, FIELDS[section][name]);
      const kind = value === null ? "unknown" : "replaced";
      if (!exact) notices.push({ kind, written: `${name}=${text}`, value });
      values[name] = value;
      unread.delete(name);
    }
    update(section, values);
  }

  readSection("page");
  readSection(chapter);
  readSection(weightsSection(chapter));
  for (const [name, text] of unread) notices.push({ kind: "unknown", written: `${name}=${text}` });
  update("live", { chapter, notices });
}

/** The section with the reward's weights, where the chapter's own settings choose one. */
function weightsSection(chapter) {
  if (chapter === "design") return `task${state.design.task}`;
  return chapter === "duck" && state.duck.reward === "own" ? "ownReward" : null;
}

/** The nearest value that the field allows, if the text gives one. */
function parse(text, { options, low, high, step }) {
  if (options) {
    const value = options.find((option) => String(option) === text);
    return { value, exact: value !== undefined };
  }
  // As the page itself writes numbers. No range reaches 1,000, so a comma is a decimal one.
  const number = Number(text.replace(",", ".").replace("−", "-"));
  if (!text.trim() || Number.isNaN(number)) return { exact: false };
  const nearest = Number((Math.round(number / step) * step).toFixed(6));
  const value = Math.min(high, Math.max(low, nearest));
  return { value, exact: value === number };
}
