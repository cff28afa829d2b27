// What the linearisation says of a fixed point. A verdict that its error could overturn is not given.

import { eigenvalues } from "./linear.js";
import { model } from "../model.js";
import { followers, jacobian, relativeField, solveLinearised } from "./newton.js";

const RESOLUTION = 1e-6; // of an eigenvalue, relative to the field's scale

/** `spectrum` has the eigenvalues, or a map's multipliers, from the most unstable down. */
export function judge(system, u) {
  const { present, absent } = followers(system, u);
  const slopes = jacobian(system, u, present);
  const { rank } = solveLinearised(
    system,
    u,
    present,
    slopes,
    present.map(() => 0),
  );
  const point = { u, values: system.values(u), singular: rank < present.length };
  if (model.kinks && isOnKink(system, u, present)) {
    return { ...point, singular: false, stability: "undecided", kind: "undecided, on a kink", spectrum: [] };
  }
  // A repeated eigenvalue magnifies the error of the differences, which shows when they are taken more widely.
  const again = eigenvalues(jacobian(system, u, present, -3, 3));
  const within = eigenvalues(slopes).map(([re, im]) => {
    const moved = Math.min(...again.map((other) => Math.hypot(other[0] - re, other[1] - im)));
    return mode(re + model.discrete, im, RESOLUTION * system.rate + 10 * moved);
  });
  const across = absent.map((invader) => invasion(system, u, invader));
  const spectrum = [...within, ...across].sort((a, b) => b.growth - a.growth);
  return { ...point, spectrum, ...verdict(spectrum) };
}

/** The growth of an absent action that appears alone. It is unbounded if a reward has its logarithm. */
function invasion(system, u, invader) {
  const atDepth = (depth) => {
    const near = u.map((coordinate, i) =>
      coordinate < Infinity ? coordinate : i === invader.entry ? depth : 2 * depth,
    );
    return -relativeField(system, near, [invader])[0];
  };
  const [shallow, deep, error] = [atDepth(1e6), atDepth(1e9), RESOLUTION * system.rate];
  const rate =
    Math.abs(deep - shallow) > error ? (deep - shallow) * Infinity : Math.abs(shallow) <= error ? 0 : shallow;
  const re = model.discrete ? Math.exp(rate) : rate;
  return { re, im: 0, growth: re - model.discrete, sign: Math.sign(rate) || 0 };
}

function mode(re, im, error) {
  const growth = model.discrete ? Math.hypot(re, im) - 1 : re;
  const resolved = (part) => (Math.abs(part) > error ? part : 0);
  return { re: resolved(re), im: resolved(im), growth, sign: Math.sign(resolved(growth)) };
}

function verdict(spectrum) {
  const [grows, decays, level] = [1, -1, 0].map((sign) => spectrum.filter((value) => value.sign === sign));
  const turns = spectrum.some((value) => value.im);
  if (grows.length && decays.length) return { stability: "saddle", kind: turns ? "saddle-focus" : "saddle" };
  if (level.length && grows.length) return { stability: "unstable", kind: "unstable" };
  if (level.length)
    return { stability: "undecided", kind: level.every((value) => value.im) ? "centre (undecided)" : "undecided" };
  const stability = grows.length ? "unstable" : "stable";
  return { stability, kind: `${stability} ${turns ? "focus" : "node"}` };
}

function isOnKink(system, u, present) {
  const [before, after] = [jacobian(system, u, present, -1, 0).flat(), jacobian(system, u, present, 0, 1).flat()];
  return before.some((rate, k) => Math.abs(rate - after[k]) > 1e-3 * (system.rate + Math.abs(rate)));
}
