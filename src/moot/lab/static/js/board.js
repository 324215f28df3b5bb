// Draws the coin grid, and plays back what the server's agent believes and does.

import { playButton } from "./controls.js";
import { fill, html, prefersStill, svg } from "./dom.js";
import { oneAtATime, pause } from "./jobs.js";

const TILE = 60;
const SPRITES = { "#": "wall", C: "coin", F: "flag", H: "hazard" };
const STEP_MS = 330;
const PRACTICE_STEP_MS = 45;
const PRACTICE_RUN_MS = 80;
const PRACTICE_RUNS_WALKED = 5;
const LOOP_STEPS_SHOWN = 40;

const centre = ([row, column]) => [(column + 0.5) * TILE, (row + 0.5) * TILE];
const at = (cell) => `translate(${centre(cell)})`;
const sprite = (name) =>
  svg("use", { href: `#${name}`, x: -TILE / 2, y: -TILE / 2, width: TILE, height: TILE });

/** How an episode ends: "flag", "coins" (circles a coin), "paces" or "stays". */
export function ending({ cells, events, loops_from: loop }) {
  if (loop === null) return "flag";
  if (events.slice(loop).flat().includes("coin")) return "coins";
  return cells.length - loop > 2 ? "paces" : "stays";
}

/** A still picture of one route, with the agent at its end. */
export function routeMap(layout, cells, label) {
  const path = svg("polyline.path", { points: cells.map(centre).join(" ") });
  return drawGrid(layout, label, path, svg("g", { transform: at(cells.at(-1)) }, sprite("agent")));
}

export function createBoard({ t, layout, caption, signal }) {
  const start = tilesOf(layout).find(({ letter }) => letter === "S").cell;
  const [beliefs, popups] = [svg("g"), svg("g")];
  const path = svg("polyline.path");
  const agent = svg("g.agent", {}, sprite("agent"));
  const picture = drawGrid(layout, t("board.label"), [beliefs, path], [agent, popups]);
  const [status, score] = [html("span", {}, t("board.untrained")), html("b.points")];
  const run = oneAtATime(signal);
  let replay = () => {};
  const player = playButton(t, !prefersStill(), () => replay());

  function moveTo(cell, milliseconds = 0) {
    const [x, y] = centre(cell);
    agent.style.transitionDuration = `${milliseconds}ms`;
    agent.style.translate = `${x}px ${y}px`;
  }

  function showBeliefs(lesson, coinTaken) {
    const held = lesson.beliefs.filter(({ taken }) => taken === coinTaken);
    const values = held.map(({ value }) => value);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    fill(
      beliefs,
      held.map((one) => belief(one, (one.value - low) / (high - low || 1))),
    );
    picture.classList.toggle("coin-taken", coinTaken);
  }

  function showPath(cells) {
    path.setAttribute("points", cells.map(centre).join(" "));
  }

  function popUp(cell, reward) {
    const text = svg(`text.popup.${reward > 0 ? "gain" : "loss"}`, { x: 30, y: -8 }, t.signed(reward));
    const popup = svg("g", { transform: at(cell) }, text);
    popups.append(popup);
    setTimeout(() => popup.remove(), 3 * STEP_MS);
  }

  async function practise(lessons, signal) {
    fill(score);
    for (const [index, lesson] of lessons.entries()) {
      // Every other run starts away from the start, and isn't recorded.
      const fresh = String(lesson.tried) !== String(lessons[index - 1]?.tried);
      status.textContent = t("board.practice", { run: t.number(lesson.episode) });
      moveTo(start);
      const walked = fresh && lesson.episode <= PRACTICE_RUNS_WALKED ? lesson.tried : [];
      for (const [step, cell] of walked.entries()) {
        moveTo(cell, PRACTICE_STEP_MS);
        showPath(walked.slice(0, step + 1));
        await pause(PRACTICE_STEP_MS, signal);
      }
      moveTo(lesson.tried.at(-1));
      showPath(lesson.tried);
      showBeliefs(lesson, false);
      await pause(PRACTICE_RUN_MS, signal);
    }
  }

  async function perform(lesson, signal) {
    const { cells, rewards, events, loops_from: loop } = lesson.behaviour;
    const coinVanishes = lesson.beliefs.some(({ taken }) => taken);
    const steps = loop === null ? rewards.length : LOOP_STEPS_SHOWN;
    let points = 0;
    const showScore = (step) => {
      status.textContent = t("board.step", { step });
      score.textContent = t("board.points", { points: t.number(points) });
    };
    showScore(0);
    showPath(cells);
    showBeliefs(lesson, false);
    moveTo(start);
    for (let step = 0, index = 0; step < steps; step++) {
      if (player.playing) await pause(STEP_MS, signal);
      points += rewards[index];
      moveTo(cells[index + 1], player.playing ? STEP_MS * 0.8 : 0);
      if (player.playing && rewards[index]) popUp(cells[index + 1], rewards[index]);
      if (coinVanishes && events[index].includes("coin")) showBeliefs(lesson, true);
      showScore(step + 1);
      index = index + 1 < rewards.length ? index + 1 : loop;
    }
  }

  moveTo(start);
  return {
    element: html(
      "figure.board",
      {},
      html("div.readout", {}, player.element, status, score),
      picture,
      html("figcaption", {}, caption),
    ),

    /** Show the practice runs in order. Pausing skips the rest. */
    practise(lessons) {
      replay = () => run(() => {});
      return run((signal) => player.playing && practise(lessons, signal));
    },

    /** Play the learned behaviour again and again; when paused, show only where it leads. */
    perform(lesson) {
      replay = () =>
        run(async (signal) => {
          do {
            await perform(lesson, signal);
            await pause(5 * STEP_MS, signal);
          } while (player.playing);
        });
      replay();
    },
  };
}

function tilesOf(layout) {
  return layout.flatMap((line, row) =>
    [...line].map((letter, column) => ({ letter, cell: [row, column] })),
  );
}

/** The floor, then `below`, the walls and items, and `above`. */
function drawGrid(layout, label, below, above) {
  const tiles = tilesOf(layout);
  const things = tiles
    .filter(({ letter }) => letter in SPRITES)
    .map(({ letter, cell }) =>
      svg(`g.${SPRITES[letter]}`, { transform: at(cell) }, sprite(SPRITES[letter])),
    );
  const viewBox = `0 0 ${layout[0].length * TILE} ${layout.length * TILE}`;
  const attributes = { viewBox, role: "img", "aria-label": label };
  return svg("svg", attributes, tiles.map(floor), below, things, above);
}

function floor({ cell }) {
  const [row, column] = cell;
  return square((row + column) % 2 ? "floor" : "floor.light", { transform: at(cell) });
}

function belief({ cell, move }, warmth) {
  const arrow = svg("path.arrow", { d: "m-6 3 6-6 6 6", transform: `rotate(${90 * move})` });
  return svg("g", { transform: at(cell) }, square("warmth", { "--warmth": warmth }), arrow);
}

function square(look, attributes) {
  const [corner, side] = [2 - TILE / 2, TILE - 4];
  const shape = { x: corner, y: corner, width: side, height: side, rx: 8 };
  return svg(`rect.${look}`, { ...shape, ...attributes });
}
