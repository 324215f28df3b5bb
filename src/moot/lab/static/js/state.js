// All that the visitor has chosen or trained. Views read it with `watch` and change it with `update`.
// Results aren't kept, since the server gives the same again, except the duck's, which take long.

import { ask, oneAtATime, pause } from "./jobs.js";

export const setup = await (await fetch("api/setup")).json();

const STORAGE_KEY = "moot-lab-1";
const SETTLE_MS = 50;

const choice = (options, start = options[0]) => ({ options, start });
const slider = (range, start) => ({ ...range, start });
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
const weights = (sliders, starts, locked = []) =>
  Object.fromEntries(
    Object.entries(sliders)
      .filter(([name]) => !locked.includes(name))
      .map(([name, range]) => [name, slider(range, starts[name] ?? 0)]),
  );
const taskWeights = ({ weights: starts, locked }) => weights(setup.grid.sliders, starts, locked);
const answer = choice([0, 1, 2], null);

/** The settings that an address can hold, by section of the state. */
export const FIELDS = {
  page: { lang: choice(["en", "tr"], navigator.language.startsWith("tr") ? "tr" : "en") },
  break: {
    stage: choice(["new", "trained", "rigged"]),
    discount: slider(setup.grid.discount, 0.95),
  },
  design: { task: choice(setup.grid.tasks.map((_, index) => index + 1)) },
  ...Object.fromEntries(
    setup.grid.tasks.map((task, index) => [`task${index + 1}`, taskWeights(task)]),
  ),
  duck: { reward: choice(["fast", "energy", "feet", "own"]), seed: slider(setup.seeds, 0) },
  ownReward: weights(setup.duck.sliders, setup.duck.rewards.walk),
  chat: {
    step: choice(["compare", "model", "optimise", "cure"]),
    cure: choice(setup.chat.cures),
    ...mapValues(setup.chat.sliders, (range, name) => slider(range, setup.chat.start[name])),
  },
  check: { q1: answer, q2: answer, q3: answer, q4: answer },
};

export const startOf = (section) => mapValues(FIELDS[section], ({ start }) => start);

const stored = restore();

/** Whether the page was reloaded, and found its state again. */
export const resumed =
  Boolean(stored) && performance.getEntriesByType("navigation")[0]?.type === "reload";

export const state = {
  ...mapValues(FIELDS, (_, section) => startOf(section)),
  // These stay out of the address, since they would spoil a shared experiment.
  progress: { robotGuess: null, audited: null, studyRevealed: false },
  // Marks the history entries that were written from this state.
  id: Math.random(),
  // Both by the request that trains the duck, as JSON.
  duckGuesses: {},
  duckRuns: {},
  ...stored,
  // This alone starts afresh on a reload.
  live: {
    chapter: null,
    playing: !matchMedia("(prefers-reduced-motion: reduce)").matches,
    practising: false,
    training: false,
    checkpoint: null,
    notices: [],
    failure: null,
    retries: 0,
  },
};

const watchers = new Set();

export function update(section, changes) {
  state[section] = { ...state[section], ...changes };
  store();
  for (const check of [...watchers]) check();
}

/**
 * Run `effect(select(), signal)` now and whenever the selected value changes, until `signal` aborts.
 * Each run aborts the one before, with its jobs and the watches that it began.
 */
export function watch(signal, select, effect) {
  const run = oneAtATime(signal);
  let seen;
  function check() {
    if (signal.aborted) return watchers.delete(check);
    const value = select();
    const key = JSON.stringify([value]);
    if (key === seen) return;
    seen = key;
    run((signal) => effect(value, signal));
  }
  watchers.add(check);
  check();
}

/**
 * Keep `show(result, request, signal)` in step with a job's result for the selected request.
 * `element` is marked busy while it is out of date, and the result is null if the job fails.
 */
export function watchJob(signal, element, job, select, show) {
  const attempt = () => [select(), state.live.retries];
  watch(signal, attempt, async ([request], signal) => {
    let result = null;
    element.ariaBusy = "true";
    try {
      // A dragged slider passes many values, which need no job.
      await pause(SETTLE_MS, signal);
      result = await ask(job, request, signal);
    } finally {
      if (!signal.aborted) {
        element.ariaBusy = null;
        await show(result, request, signal);
      }
    }
  });
}

/** After a failure, send the job of every `watchJob` again. */
export function retry() {
  if (state.live.failure) update("live", { failure: null, retries: state.live.retries + 1 });
}

// Session storage outlasts a reload, and each tab has its own. A browser may refuse it.
function restore() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

function store() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state));
  } catch {
    // The address still holds the present chapter's settings.
  }
}
