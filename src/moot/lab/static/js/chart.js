// A line chart, drawn at the size it is shown so that its labels stay legible.

import { fill, html, svg } from "./dom.js";

const RULES = [0, 1, 2, 3, 4];
const MARGIN = { top: 12, right: 42, bottom: 48, left: 42 };

/**
 * `x` is {label, ticks, format}, where the first and last tick are the ends of the axis.
 * `draw` takes lines, each {name, look, points}, and `mark` an x. A line may also have
 * `axis: "right"` for a scale of its own, `span` for values that its scale must hold, and
 * `note: {x, text}` to label a point.
 */
export function createChart({ t, label, x }) {
  const picture = svg("svg", { role: "img", "aria-label": label });
  const legend = html("figcaption.legend");
  const element = html("figure.chart", {}, legend, picture);
  let [lines, marked] = [[], undefined];

  function redraw() {
    if (!element.isConnected) return;
    const twoAxes = lines.some(({ axis }) => axis === "right");
    const right = element.clientWidth - (twoAxes ? MARGIN.right : 26);
    const across = scale(x.ticks, MARGIN.left, right);
    const height = picture.clientHeight;
    const floor = height - MARGIN.bottom;
    const side = (axis) => {
      const own = lines.filter((line) => (line.axis ?? "left") === axis);
      if (!own.length) return [];
      const heights = ({ points, span = [] }) => [...span, ...points.map(([, y]) => y)];
      const ticks = roundTicks(own.flatMap(heights));
      const up = scale(ticks, floor, MARGIN.top);
      const place = axis === "left" ? MARGIN.left - 8 : right + 8;
      const look = `text.${axis}.${twoAxes ? own[0].look : "plain"}`;
      return [
        ticks.map((tick) => svg(look, { x: place, y: up(tick) + 4 }, t.number(tick))),
        own.map((line) => curve(line, marked, ([px, py]) => [across(px), up(py)])),
      ];
    };
    fill(
      legend,
      lines.map(({ name, look }) => html(`span.${look}`, {}, name)),
    );
    fill(
      picture,
      RULES.map(scale(RULES, floor, MARGIN.top)).map((y) =>
        svg("path.rule", { d: `M${MARGIN.left} ${y}H${right}` }),
      ),
      x.ticks.map((tick) => svg("text", { x: across(tick), y: floor + 18 }, x.format(tick))),
      svg("text", { x: (MARGIN.left + right) / 2, y: height - 11 }, x.label),
      marked !== undefined && svg("path.mark", { d: `M${across(marked)} ${MARGIN.top}V${floor}` }),
      // The left's dashed line goes on top, where it shows even if the two coincide.
      side("right"),
      side("left"),
    );
  }

  new ResizeObserver(redraw).observe(element);
  return {
    element,
    draw(newLines) {
      lines = newLines;
      redraw();
    },
    mark(place) {
      marked = place;
      redraw();
    },
  };
}

function curve({ look, points, note }, marked, project) {
  const at = (place) => points.filter(([x]) => x === place).map(project);
  const dot = ([cx, cy]) => svg(`circle.${look}`, { cx, cy, r: 5 });
  const label = ([x, y]) => [dot([x, y]), svg(`text.${look}`, { x, y: y + 22 }, note.text)];
  return [
    svg(`polyline.${look}`, { points: points.map(project).join(" ") }),
    at(marked).map(dot),
    note && at(note.x).map(label),
  ];
}

function scale(ticks, from, to) {
  const [low, high] = [ticks[0], ticks.at(-1)];
  return (value) => from + ((value - low) / (high - low)) * (to - from);
}

/** A round number for each of the five rules, which together enclose zero and the values. */
function roundTicks(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const power = 10 ** Math.floor(Math.log10((high - low || 1) / 4));
  const first = (step) => Math.floor(low / step);
  const step = [1, 1.5, 2, 2.5, 3, 4, 5, 10, 20]
    .map((factor) => factor * power)
    .find((step) => (first(step) + 4) * step >= high);
  return RULES.map((index) => (first(step) + index) * step);
}
