// Newton's method for a fixed point, on the face where it starts.

import { solve } from "./linear.js";
import { model } from "../model.js";
import { agentBlocks, clamp, leaderOf } from "./system.js";

const VISIBLE = 8; // an action further behind in u hardly acts on the others
const DYING = 14; // without memory loss, an action this far behind is on its way to a face
const PATIENCE = 14; // steps without a gain
const ON_END = 1e-9; // of a variable's unit
const FAR_OUT = 8; // units. Beyond it, a change may only have become small, as 1/v does
const DIFFERENCE = 1e-6;
const NEGLIGIBLE = 1e-8; // of the field's scale; what differences cannot tell from 0

/** The entries that do not lead their blocks. Those that are present are coordinates for the tangent space. */
export function followers(system, u) {
  const all = system.allBlocks.flatMap((block, number) => {
    if (block.variable) return [{ entry: block.first, leader: null, block, number }];
    const leader = leaderOf(u, block);
    const entries = Array.from({ length: block.size }, (_, i) => block.first + i);
    return entries.filter((entry) => entry !== leader).map((entry) => ({ entry, leader, block, number }));
  });
  return {
    present: all.filter(({ entry }) => u[entry] < Infinity),
    absent: all.filter((f) => u[f.entry] === Infinity),
  };
}

/** A follower's entry less that of its leader. A variable has none. */
const gapOf = (values, { entry, leader }) => values[entry] - (leader === null ? 0 : values[leader]);
const sizeOf = (u, follower) => Math.max(1, Math.abs(gapOf(u, follower)));

/** The field of each of some followers, less that of its leader. */
export function relativeField(system, u, chosen) {
  const slopes = system.field(u);
  return chosen.map((follower) => gapOf(slopes, follower));
}

/** By differences of the derived field, from `behind` to `ahead` small steps away. */
export function jacobian(system, u, present, behind = -1, ahead = 1) {
  const rows = present.map(() => []);
  const [moved, before, after] = [u.slice(), u.slice(), u.slice()];
  for (const follower of present) {
    const [{ entry }, step] = [follower, DIFFERENCE * sizeOf(u, follower)];
    moved[entry] = u[entry] + behind * step;
    system.field(moved, before);
    moved[entry] = u[entry] + ahead * step;
    system.field(moved, after);
    moved[entry] = u[entry];
    const changes = after.map((slope, i) => (slope - before[i]) / ((ahead - behind) * step));
    present.forEach((other, k) => rows[k].push(gapOf(changes, other)));
  }
  return rows;
}

/** Solves `slopes` z = `right`. A rare action's column is small but well resolved, and is scaled so that it counts. */
export function solveLinearised(system, u, present, slopes, right, held = -1) {
  const scales = present.map((follower, k) => (k === held ? 0 : sizeOf(u, follower)));
  const scaled = slopes.map((row) => row.map((slope, k) => slope * scales[k]));
  const { solution, rank } = solve(scaled, right, NEGLIGIBLE * system.rate);
  return { solution: solution.map((entry, k) => entry * scales[k]), rank };
}

/** The coordinates of a fixed point, or null. The coordinate of the number `held`, if any, does not move. */
export function* newton(system, start, held = -1) {
  let u = Float64Array.from(start);
  for (let [round, least, lastGain] = [0, Infinity, 0]; round < 70 && round - lastGain < PATIENCE; round++) {
    const { present } = followers(system, u);
    if (present.some((follower) => system.canDie(follower.number) && gapOf(u, follower) > DYING)) break;
    const residual = relativeField(system, u, present);
    const error = Math.max(0, ...residual.map(Math.abs)) / system.rate;
    const isFarOut = system.variables.some(({ entry }) => Math.abs(u[entry]) > FAR_OUT);
    if (error <= 1e-14 && !isFarOut) return u;
    if (!Number.isFinite(error)) break;
    if (error < 0.95 * least) [least, lastGain] = [error, round];
    // A little to one side, since the mean of the two slopes at a kink is neither.
    const slopes = model.kinks ? jacobian(system, u, present, 0, 0.02) : jacobian(system, u, present);
    const { solution, rank } = solveLinearised(
      system,
      u,
      present,
      slopes,
      residual.map((entry) => -entry),
      held % (present.length + 1),
    );
    const isTiny = (follower, k) => Math.abs(solution[k]) < 2e-12 * sizeOf(u, follower);
    if (present.every(isTiny)) return error < 1e-11 && !(isFarOut && rank < present.length) ? u : null;
    const share = Math.min(
      ...present.map((follower, k) => trustedShare(follower.block, gapOf(u, follower), solution[k])),
    );
    present.forEach(({ entry }, k) => (u[entry] += share * solution[k]));
    u = keptInside(system, u);
    yield;
  }
  return null;
}

/** How much of a change of the gap to the leader may be taken before the linearisation fails. */
function trustedShare(block, gap, change) {
  let reach = Infinity; // last rewards act linearly
  if (block.variable) reach = 1 + Math.abs(gap);
  else if (block.logarithmic && (change < 0 || gap < VISIBLE)) reach = 2 + Math.max(0, gap - VISIBLE);
  else if (block.logarithmic === false) reach = 0.4;
  return Math.min(1, reach / Math.abs(change));
}

/** On the simplices, and in the ranges. A variable that all but meets an invariant end is put on it. */
function keptInside(system, u) {
  for (const { block, entry, ends, coordinate } of system.variables) {
    if (block.range) u[entry] = clamp(u[entry], coordinate.of(block.range[0]), coordinate.of(block.range[1]));
    u[entry] = ends.map((end) => coordinate.of(end)).find((end) => Math.abs(u[entry] - end) < ON_END) ?? u[entry];
  }
  for (const { first, size, logarithmic } of agentBlocks) {
    if (logarithmic) continue;
    const part = u.subarray(first, first + size);
    const level = part.reduce((sum, entry) => sum + entry, 1) / size;
    const x = part.map((entry) => Math.max(0, level - entry));
    const total = x.reduce((sum, share) => sum + share);
    part.set(x.map((share) => -share / total));
  }
  return u;
}
