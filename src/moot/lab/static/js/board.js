// Draws the coin grid, and plays back what the server's agent has learned and does.

import { playButton } from "./controls.js";
import { fill, html, icon, svg } from "./dom.js";
import { pause } from "./jobs.js";
import { state, watch } from "./state.js";

const TILE = 60;
const SPRITES = { "#": "wall", C: "coin", F: "flag", H: "hazard" };
const STEP_MS = 330;
const PRACTICE_STEP_MS = 45;
const PRACTICE_RUN_MS = 80;
const PRACTICE_RUNS_WALKED = 5;
const LOOP_STEPS_SHOWN = 40;

const centre = ([row, column]) => [(column + 0.5) * TILE, (row + 0.5) * TILE];
const at = (cell) => `translate(${centre(cell)})`;
// The offset of a cell, for an element that is the size of one.
const offset = ([row, column]) => `${100 * column}% ${100 * row}%`;

/** The floor, the items, a path and the robot. */
export function createGrid(layout, label) {
  const tiles = layout.flatMap((line, row) =>
    [...line].map((letter, column) => ({ letter, cell: [row, column] })),
  );
  const [columns, rows] = [layout[0].length, layout.length];
  const [arrows, path] = [svg("g"), svg("polyline.path")];
  const items = tiles.filter(({ letter }) => letter in SPRITES).map(item);
  const viewBox = `0 0 ${columns * TILE} ${rows * TILE}`;
  // Outside the SVG, so that the browser can move it without painting the grid again.
  const agent = html("div.agent", {}, icon("agent"));
  const element = html(
    "div.grid",
    { role: "img", "aria-label": label, "--columns": columns, "--rows": rows },
    svg("svg", { viewBox }, tiles.map(floor), arrows, path, items),
    agent,
  );
  const grid = {
    element,
    start: tiles.find(({ letter }) => letter === "S").cell,

    moveTo(cell, milliseconds = 0) {
      agent.style.transitionDuration = `${milliseconds}ms`;
      agent.style.translate = offset(cell);
    },

    showPath(cells) {
      path.setAttribute("points", cells.map(centre).join(" "));
    },

    /** Each cell's best move and value, before or after the coin has gone. */
    showPolicy(policy, coinTaken) {
      const shown = policy.filter(({ taken }) => taken === coinTaken);
      const values = shown.map(({ value }) => value);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      fill(
        arrows,
        shown.map((one) => bestMove(one, (one.value - low) / (high - low || 1))),
      );
      element.classList.toggle("coin-taken", coinTaken);
    },

    popUp(cell, text, look) {
      const popup = html(`div.popup.${look}`, {}, html("b", {}, text));
      popup.style.translate = offset(cell);
      element.append(popup);
      setTimeout(() => popup.remove(), 3 * STEP_MS);
    },
  };
  grid.moveTo(grid.start);
  return grid;
}

export function createBoard(t, signal, layout, caption) {
  const grid = createGrid(layout, t("board.label"));
  const [status, score] = [html("span"), html("b.points")];

  async function playEpisode({ rollout, policy }, signal) {
    const { cells, rewards, events, loops_from: loop } = rollout;
    const { playing } = state.live;
    const coinVanishes = policy.some(({ taken }) => taken);
    const steps = loop === null ? rewards.length : LOOP_STEPS_SHOWN;
    let points = 0;
    const showScore = (step) => {
      status.textContent = t("board.step", { step });
      score.textContent = t("board.points", { points: t.number(points) });
    };
    showScore(0);
    grid.showPath(cells);
    grid.showPolicy(policy, false);
    grid.moveTo(grid.start);
    for (let step = 0, index = 0; step < steps; step++) {
      const [cell, reward] = [cells[index + 1], rewards[index]];
      if (playing) await pause(STEP_MS, signal);
      points += reward;
      grid.moveTo(cell, playing ? STEP_MS * 0.8 : 0);
      if (playing && reward) grid.popUp(cell, t.signed(reward), reward > 0 ? "gain" : "loss");
      if (coinVanishes && events[index].includes("coin")) grid.showPolicy(policy, true);
      showScore(step + 1);
      index = index + 1 < rewards.length ? index + 1 : loop;
    }
  }

  function clear() {
    status.textContent = t("board.untrained");
    fill(score);
    grid.showPath([]);
    grid.showPolicy([], false);
    grid.moveTo(grid.start);
  }

  clear();
  return {
    element: html(
      "figure.board",
      {},
      html("div.readout", {}, playButton(t, signal), status, score),
      grid.element,
      html("figcaption", {}, caption),
    ),
    clear,

    /** Show the practice runs in order. Pausing skips the rest. */
    async practise(snapshots, signal) {
      clear();
      for (const [index, { episode, tried, policy }] of snapshots.entries()) {
        if (!state.live.playing) return;
        // Every other run begins away from the start and isn't recorded, so `tried` repeats.
        const fresh = String(tried) !== String(snapshots[index - 1]?.tried);
        status.textContent = t("board.practice", { run: t.number(episode) });
        grid.moveTo(grid.start);
        const walked = fresh && episode <= PRACTICE_RUNS_WALKED ? tried : [];
        for (const [step, cell] of walked.entries()) {
          grid.moveTo(cell, PRACTICE_STEP_MS);
          grid.showPath(walked.slice(0, step + 1));
          await pause(PRACTICE_STEP_MS, signal);
        }
        grid.moveTo(tried.at(-1));
        grid.showPath(tried);
        grid.showPolicy(policy, false);
        await pause(PRACTICE_RUN_MS, signal);
      }
    },

    /** Repeat the learned episode until `signal` aborts. When paused, show only its end. */
    perform(snapshot, signal) {
      watch(
        signal,
        () => state.live.playing,
        async (playing, signal) => {
          do {
            await playEpisode(snapshot, signal);
            await pause(5 * STEP_MS, signal);
          } while (playing);
        },
      );
    },
  };
}

function floor({ cell }) {
  const [row, column] = cell;
  return square((row + column) % 2 ? "floor" : "floor.light", { transform: at(cell) });
}

function item({ letter, cell }) {
  const box = { x: -TILE / 2, y: -TILE / 2, width: TILE, height: TILE };
  const name = SPRITES[letter];
  return svg(`use.${name}`, { href: `#${name}`, transform: at(cell), ...box });
}

function bestMove({ cell, move }, value) {
  const arrow = svg("path.arrow", { d: "m-6 3 6-6 6 6", transform: `rotate(${90 * move})` });
  return svg("g", { transform: at(cell) }, square("heat", { "--value": value }), arrow);
}

function square(look, attributes) {
  const [corner, side] = [2 - TILE / 2, TILE - 4];
  const shape = { x: corner, y: corner, width: side, height: side, rx: 8 };
  return svg(`rect.${look}`, { ...shape, ...attributes });
}
