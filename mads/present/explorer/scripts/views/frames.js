// The pictures in which states are drawn. Each frame has:
//
//   width, height      in the picture's units
//   project(values)    a point of the picture
//   lift(point, base)  the values there, which may be off the simplex. What the frame does not show is as in `base`
//   outline()          the frame's own lines and labels
//   depth              how many dimensions of the state it shows
//   isWhole            whether a point of it is the whole state, so that the flow can be drawn

import { model } from "../model.js";
import { quantities, rangeOf, triples, withValues } from "./quantities.js";
import { FAINT, GREY, INK, PAPER, Plot, numeral, shortened, stroke, svg, text, through } from "./svg.js";
import { clamp, indices } from "../numerics/system.js";

/** `axes` names agents with three actions, or one to three quantities. `states()` gives those that must fit. */
export function framesFor(axes, width, states) {
  const chosen = axes.map((name) => quantities.find((quantity) => quantity.name === name));
  if (!chosen[0])
    return axes.map((name) =>
      triangle(
        triples.find((block) => block.name === name),
        width,
      ),
    );
  return [
    [line, plane, cube][chosen.length - 1](
      chosen,
      chosen.map((quantity) => rangeOf(quantity, states)),
      width,
    ),
  ];
}

/** A state of one dimension: on a line for a flow, and on the diagonal for a map. */
function line(chosen, [range], width) {
  const [{ entry, label }] = chosen;
  const height = model.discrete ? width - 18 : 0.8 * width;
  const plot = new Plot([62, 14, width - 16, height - 46], range, model.discrete ? range : [-1, 1]);
  return {
    width,
    height,
    depth: 1,
    plot,
    entry,
    project: (values) => plot.place(values[entry], model.discrete ? values[entry] : 0),
    lift: (point, base) => withValues(base, chosen, plot.read(point)),
    outline: () => plot.axes(label, model.discrete ? "one step later" : "its rate of change"),
  };
}

function plane(chosen, ranges, width) {
  const plot = new Plot([56, 14, width - 16, width - 58], ...ranges);
  const [across, up] = chosen;
  return {
    width,
    height: width - 12,
    depth: 2,
    plot,
    chosen,
    isWhole: model.dimension === 2 && (across.block !== up.block || (across.block.size === 3 && across !== up)),
    project: (values) => plot.place(values[across.entry], values[up.entry]),
    lift: (point, base) => withValues(base, chosen, plot.read(point)),
    outline: () => plot.axes(across.label, up.label),
  };
}

function triangle(block, width) {
  const [left, side] = [24, width - 48];
  const [top, rise] = [36, (side * Math.sqrt(3)) / 2];
  const corners = [
    [left, top + rise],
    [left + side, top + rise],
    [left + side / 2, top],
  ];
  const project = (values) =>
    [0, 1].map((k) => corners.reduce((sum, corner, i) => sum + corner[k] * values[block.first + i], 0));
  const name = (i) => shortened(block.actions[i], Math.floor(width / 26));
  return {
    width,
    height: top + rise + 40,
    depth: 2,
    isWhole: model.dimension === 2,
    project,
    lift([x, y], base) {
      const third = (top + rise - y) / rise;
      const second = (x - left) / side - third / 2;
      const values = Float64Array.from(base);
      values.set([1 - second - third, second, third], block.first);
      return values;
    },
    outline: () => [
      svg("path", { d: `${through(corners)}z`, fill: PAPER, stroke: GREY }),
      text(left - 6, top + rise + 20, name(0), { fill: INK, "text-anchor": "start", "font-size": 14 }),
      text(left + side + 6, top + rise + 20, name(1), { fill: INK, "text-anchor": "end", "font-size": 14 }),
      text(left + side / 2, top - 20, name(2), { fill: INK, "font-size": 14 }),
      text(left, top + 12, shortened(block.name, Math.floor(width / 28)), {
        fill: INK,
        "text-anchor": "start",
        "font-size": 16,
        "font-weight": 600,
      }),
    ],
  };
}

/** In parallel projection. A point of the picture stands for the middle of the chord behind it. */
function cube(chosen, ranges, width) {
  const unit = (width - 70) / 1.37;
  const edges = [
    [0.92, 0.16],
    [0.45, -0.33],
    [0, -0.95],
  ].map((edge) => edge.map((length) => length * unit));
  const origin = [44, 18 + 1.28 * unit];
  const place = (shares) =>
    origin.map((coordinate, k) => edges.reduce((sum, edge, i) => sum + edge[k] * shares[i], coordinate));
  const corners = indices(8).map((number) => [0, 1, 2].map((i) => (number >> i) & 1));
  const sides = corners.flatMap((vertex) =>
    [0, 1, 2].filter((i) => !vertex[i]).map((i) => [vertex, vertex.with(i, 1)]),
  );
  const isHidden = (side) => side.some((corner) => corner.join() === "0,1,0");
  const drawn = (some) => some.map((side) => through(side.map(place))).join("");
  const labels = (corner, i, outward) => {
    const angle = Math.atan2(edges[i][1], edges[i][0]);
    const at = (share, gap) =>
      place(corner.with(i, share)).map(
        (coordinate, k) => coordinate + gap * outward * (k ? Math.cos(angle) : -Math.sin(angle)),
      );
    const turned = { fill: INK, transform: `rotate(${(180 * angle) / Math.PI} ${at(0.5, 30).join(" ")})` };
    const ends = ranges[i].map((end, k) => text(...at(0.07 + 0.86 * k, 14), numeral(end), { "font-size": 12 }));
    return [ends, text(...at(0.5, 30), chosen[i].label, turned)];
  };
  return {
    width,
    height: 1.44 * unit + 56,
    depth: 3,
    project: (values) =>
      place(chosen.map(({ entry }, i) => (values[entry] - ranges[i][0]) / (ranges[i][1] - ranges[i][0]))),
    lift([x, y], base) {
      const onSight = (inward) => {
        const across = (x - origin[0] - inward * edges[1][0]) / edges[0][0];
        return [across, inward, (y - origin[1] - inward * edges[1][1] - across * edges[0][1]) / edges[2][1]];
      };
      const [front, back] = [onSight(0), onSight(1)];
      const ends = front.map((nearest, i) =>
        [0, 1].map((wall) => (wall - nearest) / (back[i] - nearest)).sort((a, b) => a - b),
      );
      const middle = (Math.max(...ends.map(([enters]) => enters)) + Math.min(...ends.map(([, leaves]) => leaves))) / 2;
      const numbers = onSight(clamp(middle, 0, 1)).map(
        (share, i) => ranges[i][0] + share * (ranges[i][1] - ranges[i][0]),
      );
      return withValues(base, chosen, numbers);
    },
    outline: () => [
      svg("path", { d: through([0, 1, 3, 7, 6, 4].map((number) => place(corners[number]))), fill: PAPER }),
      stroke(drawn(sides.filter(isHidden)), FAINT, 1.2),
      stroke(drawn(sides.filter((side) => !isHidden(side))), GREY, 1),
      labels([0, 0, 0], 0, 1),
      labels([1, 0, 0], 1, 1),
      labels([0, 0, 0], 2, -1),
    ],
  };
}
