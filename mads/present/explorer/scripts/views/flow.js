// The field, drawn in a frame that shows the whole state.

import { model } from "../model.js";
import { isInside } from "./quantities.js";
import { GREEN, GREY, INK, PURPLE, arrowhead, stroke, through } from "./svg.js";
import { clamp, indices } from "../numerics/system.js";

export const NULLCLINE_COLOURS = [GREEN, PURPLE];
const ARROW = "#7c8ea1";
const SHADES = 4;

/** Short pieces of orbits from a fixed grid, so that they turn smoothly as a slider moves. Fast ones are darker. */
export function arrows(system, frame) {
  const spacing = clamp(frame.width / 17, 22, 32);
  const heading = (point) => {
    const values = frame.lift(point, model.starts[0]);
    if (!isInside(values) || !isFramed(frame, point)) return [NaN, NaN];
    const ahead = frame.project(system.velocity(values).map((change, i) => values[i] + change));
    return [ahead[0] - point[0], ahead[1] - point[1]];
  };
  const pieces = [];
  for (let row = 0; row * spacing < frame.height / 0.866; row++) {
    for (let x = ((row % 2) * spacing) / 2; x < frame.width; x += spacing) {
      const centre = [x, row * spacing * 0.866];
      const speed = Math.hypot(...heading(centre));
      if (!(speed > 1e-6 * system.rate)) continue;
      const along = model.discrete ? () => heading(centre) : heading;
      const points = [
        ...traced(along, centre, -spacing / 11).reverse(),
        centre,
        ...traced(along, centre, spacing / 11),
      ];
      if (points.length > 5 && points.every((point) => Number.isFinite(heading(point)[0])))
        pieces.push({ speed, points });
    }
  }
  const fastest = Math.max(...pieces.map(({ speed }) => speed));
  return indices(SHADES).map((shade) => {
    const shaded = pieces.filter(({ speed }) => Math.ceil(SHADES * Math.sqrt(speed / fastest)) === shade + 1);
    const d = shaded.map(({ points }) => through(points) + arrowhead(...points.slice(-2), 4.5)).join("");
    return stroke(d, ARROW, 1.1, { opacity: 0.35 + (0.6 * shade) / (SHADES - 1) });
  });
}

function isFramed({ plot }, [x, y]) {
  return !plot || (plot.left < x && x < plot.right && plot.top < y && y < plot.bottom);
}

/** Up to four steps of a given length, until the curve leaves the frame or doubles back at a fixed point. */
function traced(heading, from, length) {
  const points = [from];
  for (let last = heading(from); points.length < 5; ) {
    const next = points.at(-1).map((coordinate, k) => coordinate + (length * last[k]) / Math.hypot(...last));
    const direction = heading(next);
    if (!(direction[0] * last[0] + direction[1] * last[1] > 0)) break;
    points.push(next);
    last = direction;
  }
  return points.slice(1);
}

/** Where each axis's quantity stands still, by marching squares. */
export function nullclines(system, { plot, chosen, lift }) {
  const cells = 64;
  // The grid is finer at the edges, along which memory loss bends the curves sharply.
  const between = (from, to, k) =>
    from + (to - from) * clamp(Math.sin((Math.PI * k) / (2 * cells)) ** 2, 1e-5, 1 - 1e-5);
  const grid = indices(cells + 1).map((i) =>
    indices(cells + 1).map((j) => {
      const point = [between(plot.left, plot.right, i), between(plot.top, plot.bottom, j)];
      const values = lift(point, model.starts[0]);
      const velocity = isInside(values) && system.velocity(values);
      return { point, rates: chosen.map(({ entry }) => (velocity ? velocity[entry] : NaN)) };
    }),
  );
  return NULLCLINE_COLOURS.map((colour, axis) => {
    let d = "";
    for (let i = 0; i < cells; i++) {
      for (let j = 0; j < cells; j++) {
        const corners = [grid[i][j], grid[i + 1][j], grid[i + 1][j + 1], grid[i][j + 1]];
        const crossings = corners.flatMap((from, k) => {
          const to = corners[(k + 1) % 4];
          const [a, b] = [from.rates[axis], to.rates[axis]];
          const crosses = (a > 0 && b <= 0) || (a <= 0 && b > 0);
          return crosses
            ? [from.point.map((coordinate, c) => coordinate + ((to.point[c] - coordinate) * a) / (a - b))]
            : [];
        });
        d += through(crossings.slice(0, 2)) + through(crossings.slice(2));
      }
    }
    return stroke(d, colour, 1.6);
  });
}

/** For a state of one dimension: the graph of the rate of change, or of the map. It scales a flow's frame to fit. */
export function graph(system, { plot, entry, lift }) {
  const samples = indices(301).map((k) => {
    const values = lift([plot.left + (plot.right - plot.left) * clamp(k / 300, 1e-8, 1 - 1e-8), 0], model.starts[0]);
    return [values[entry], system.velocity(values)[entry] + model.discrete * values[entry]];
  });
  const largest = Math.max(...samples.map(([, change]) => Math.abs(change)).filter(Number.isFinite), 0) || 1;
  if (!model.discrete) plot.up = [-1.15 * largest, 1.15 * largest];
  const rest = plot.across.map((end) => plot.place(end, model.discrete ? end : 0));
  const heads = samples
    .filter(([, rate], k) => !model.discrete && k % 25 === 12 && Math.abs(rate) > 1e-9 * largest)
    .map(([value, rate]) => {
      const [x, y] = plot.place(value, 0);
      return arrowhead([x, y], [x + 3 * Math.sign(rate), y], 7);
    });
  const curve = samples.map(([value, change]) => plot.place(value, clamp(change, ...plot.up)));
  return [stroke(through(rest) + heads.join(""), GREY, 1.1), stroke(through(curve), INK, 1.8)];
}
