// Plays the duck's episodes. Every pose comes from MuJoCo; this only projects and paints.

import { playButton } from "./controls.js";
import { html } from "./dom.js";
import { centre, dot, outline } from "./solids.js";
import { setup, state } from "./state.js";

const TRUNK = 1;
const [TURN, TILT] = [0.3, 0.24];
const RIGHT = [Math.cos(TURN), Math.sin(TURN), 0];
const UP = [-Math.sin(TURN) * Math.sin(TILT), Math.cos(TURN) * Math.sin(TILT), Math.cos(TILT)];
const NEAR = [Math.sin(TURN) * Math.cos(TILT), -Math.cos(TURN) * Math.cos(TILT), Math.sin(TILT)];
const VIEW_METRES = 0.58;
const FLOOR_AT = 0.77;
const MARK_METRES = 0.25;
const REST_SECONDS = 0.6;
const LEAST_SECONDS_SHOWN = 2.5;

/** `onShow(checkpoint)` is called when a checkpoint's episode begins. */
export function createPlayer({ t, caption, signal, onShow }) {
  const { shapes, frameSeconds } = setup.duck;
  const canvas = html("canvas", { role: "img", "aria-label": t("duck.picture") });
  const [title, clock] = [html("span"), html("b")];
  let [episode, waiting, seconds, lastTick, painted] = [null, null, 0, null, null];

  function show(next) {
    [episode, waiting] = [next, null];
    const { checkpoint, frames } = episode;
    // When paused, the last frame shows the behaviour better than the first.
    seconds = state.live.playing ? 0 : frames.length * frameSeconds;
    title.textContent = t(checkpoint.generation ? "duck.generation" : "duck.walker", checkpoint);
    onShow(checkpoint);
  }

  function tick(now) {
    if (signal.aborted) return;
    requestAnimationFrame(tick);
    const elapsed = (now - (lastTick ?? now)) / 1000;
    lastTick = now;
    if (!episode) return;
    const { playing } = state.live;
    if (playing) seconds += elapsed;
    const over = playing && seconds > episode.frames.length * frameSeconds + REST_SECONDS;
    if (over || (waiting && seconds > LEAST_SECONDS_SHOWN)) show(waiting ?? episode);
    const index = Math.min(Math.floor(seconds / frameSeconds), episode.frames.length - 1);
    if (painted === episode.frames[index]) return;
    painted = episode.frames[index];
    clock.textContent = t("duck.clock", { seconds: t.fixed((index + 1) * frameSeconds, 1) });
    paint(canvas, shapes, painted, t);
  }

  new ResizeObserver(() => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    painted = null;
  }).observe(canvas);
  requestAnimationFrame(tick);

  return {
    element: html(
      "figure.player",
      {},
      html("div.readout", {}, playButton(t, signal), title, clock),
      canvas,
      html("figcaption", {}, caption),
    ),

    /** Play {checkpoint, frames}. During training, the present episode first gets its turn. */
    play(next) {
      if (episode && state.live.playing && state.live.training) waiting = next;
      else show(next);
    },
  };
}

function paint(canvas, shapes, poses, t) {
  const pen = canvas.getContext("2d");
  const pixels = canvas.height / VIEW_METRES;
  const [x, y] = poses[TRUNK];
  const project = ([px, py, pz]) => {
    const offset = [px - x, py - y, pz];
    return [
      canvas.width / 2 + pixels * dot(offset, RIGHT),
      canvas.height * FLOOR_AT - pixels * dot(offset, UP),
    ];
  };
  const trace = (points, path = new Path2D()) => {
    path.moveTo(...project(points[0]));
    for (const point of points) path.lineTo(...project(point));
    path.closePath();
    return path;
  };
  pen.reset();
  pen.lineJoin = "round";
  paintTrack(pen, { trace, project, pixels }, [x, y], t);

  const shadow = new Path2D();
  for (const shape of shapes) {
    const fromAbove = outline(shape, poses[shape.body], [1, 0, 0], [0, 1, 0]);
    trace(
      fromAbove.map(([px, py]) => [px, py, 0]),
      shadow,
    );
  }
  pen.fillStyle = "rgb(0 20 0 / 0.2)";
  pen.fill(shadow);
  paintDuck(pen, { trace, pixels }, shapes, poses);
}

/** Lines across the ground, which show how far the duck has come. */
function paintTrack(pen, { trace, project, pixels }, [x, y], t) {
  pen.strokeStyle = "rgb(255 255 255 / 0.55)";
  pen.fillStyle = getComputedStyle(pen.canvas).color;
  pen.font = `600 ${Math.max(0.023 * pixels, 10 * devicePixelRatio)}px system-ui, sans-serif`;
  const nearest = Math.round(x / MARK_METRES);
  for (let mark = nearest - 4; mark <= nearest + 4; mark++) {
    const metres = mark * MARK_METRES;
    pen.lineWidth = pixels * (mark ? 0.003 : 0.009);
    // Each line is shifted along itself, so that all end level on the screen.
    const level = y + (metres - x) * Math.tan(TURN);
    pen.stroke(
      trace([
        [metres, level - 0.33, 0],
        [metres, level + 0.4, 0],
      ]),
    );
    const label = mark ? t("duck.metres", { metres: t.number(metres) }) : t("duck.start");
    pen.textAlign = "center";
    pen.fillText(label, ...project([metres, level - 0.44, 0]));
  }
}

function paintDuck(pen, { trace, pixels }, shapes, poses) {
  const parts = shapes
    .map((shape) => ({
      shape,
      nearness: dot(centre(shape, poses[shape.body]), NEAR) - dot(poses[TRUNK], NEAR),
      path: trace(outline(shape, poses[shape.body], RIGHT, UP)),
    }))
    .sort((a, b) => a.nearness - b.nearness);
  // A thick stroke behind every part gives the whole duck one outline.
  pen.strokeStyle = "#5c3a0c";
  pen.lineWidth = 0.006 * pixels;
  for (const { path } of parts) pen.stroke(path);
  pen.lineWidth = 0.002 * pixels;
  for (const { shape, nearness, path } of parts) {
    const isLeg = shape.body !== TRUNK;
    const light = isLeg ? Math.min(1, 0.94 + 1.5 * nearness) : 1;
    pen.fillStyle = `rgb(${shape.colour.map((part) => 255 * part * light).join(" ")})`;
    pen.fill(path);
    if (isLeg) pen.stroke(path);
  }
}
