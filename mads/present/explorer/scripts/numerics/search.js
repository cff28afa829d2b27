// Fixed points, by Newton's method from many starts. Nothing shows that none is missed.

import { model } from "../model.js";
import { newton } from "./newton.js";
import { judge } from "./stability.js";
import { agentBlocks, generator, indices, randomValues, variableBlocks } from "./system.js";

const MOST_FACES = model.dimension > 30 ? 2 : model.dimension > 12 ? 40 : 350;
const RANDOM_STARTS = model.dimension > 30 ? 2 : model.dimension > 12 ? 20 : 60 + 20 * model.dimension;
const MOST_POINTS = 300;
const UNITS = model.blocks.flatMap((block) => indices(block.size).map(() => block.unit ?? 1));
const ORDER = ["stable", "undecided", "saddle", "unstable"];

/** Adds to `points`, which stay sorted, and yields often. `hints` are values near which to look first. */
export function* search(system, points, hints, effort = 1) {
  for (const [values, held] of startsFor(system, points, hints, effort)) {
    const u = yield* newton(system, system.coordinates(values), held);
    if (u && !isKnown(points, system.values(u))) {
      points.push(judge(system, u));
      points.sort(precedence);
      if (points.length === MOST_POINTS) return;
    }
    yield;
  }
}

function precedence(a, b) {
  const differs = a.values.findIndex((value, i) => Math.abs(value - b.values[i]) > 1e-6 * UNITS[i]);
  const rank = (point) => ORDER.indexOf(point.stability) + ORDER.length * point.singular;
  return rank(a) - rank(b) || b.values[differs] - a.values[differs];
}

/** Newton's method locates a degenerate point only roughly. */
function isKnown(points, values) {
  return points.some((point) => {
    const radius = point.stability === "undecided" || point.singular ? 1e-3 : 1e-6;
    return point.values.every((value, i) => Math.abs(value - values[i]) < radius * (UNITS[i] + Math.abs(value)));
  });
}

/** The smallest faces come first, so that a point on one is not taken for a point beside it. */
function* startsFor(system, points, hints, effort) {
  const random = generator();
  const faces = facesToTry(random);
  const drawn = () => randomValues(random, model.starts[0]);
  const centre = drawn().fill(1);
  for (const { extent, first } of variableBlocks) {
    centre[first] = extent ? (extent[0] + extent[1]) / 2 : model.starts[0][first];
  }
  // From a variable's invariant end, Newton's method stays on it.
  const onEnds = (values) => {
    for (const { entry, ends } of system.variables) values[entry] = anyOf([...ends, values[entry]]);
    return values;
  };
  const anyOf = (list) => list[Math.floor(random() * list.length)];
  for (const hint of hints) yield [nearFace(system, hint, faceOf(system, hint))];
  yield [nearFace(system, centre, faces.at(-1))];
  for (const face of faces) if (effort === 1 || random() < 3 * effort) yield [nearFace(system, centre, face)];
  const count = Math.ceil(effort * RANDOM_STARTS);
  for (let k = 0; k < count; k++) {
    yield [k % 2 ? nearFace(system, onEnds(drawn()), anyOf(faces)) : nearFace(system, drawn(), faces.at(-1))];
  }
  // Free starts crowd at a few points of a continuum. With one coordinate held, they spread along it.
  const singular = points.filter((point) => point.singular).map((point) => faceOf(system, point.values));
  for (let k = 0; singular.length && k < count; k++) yield [nearFace(system, drawn(), anyOf(singular)), k];
}

/** A face says of each agent's actions whether they are present. The interior is the last. */
function facesToTry(random) {
  const counts = agentBlocks.map((block) => 2 ** block.size - 1);
  const interior = agentBlocks.map((block) => indices(block.size).map(() => true));
  const total = counts.reduce((product, count) => product * count, 1);
  const numbered = (number) =>
    agentBlocks.map((block, k) => {
      const absent = number % counts[k];
      number = Math.floor(number / counts[k]);
      return indices(block.size).map((i) => !((absent >> i) & 1));
    });
  const sampled = () =>
    agentBlocks.map((block) => {
      const kept = Math.floor(random() * block.size);
      return indices(block.size).map((i) => i === kept || random() < 0.5 / block.size);
    });
  const faces = total <= MOST_FACES ? indices(total).map(numbered) : [...indices(MOST_FACES).map(sampled), interior];
  const size = (face) => face.flat().filter(Boolean).length;
  return faces.sort((a, b) => size(a) - size(b));
}

function faceOf(system, values) {
  return agentBlocks.map(({ first, size }, number) =>
    [...values.slice(first, first + size)].map((x) => x > (system.canDie(number) ? 1e-5 : 0)),
  );
}

/** The values moved onto a face or, where memory loss repels from it, beside it. */
function nearFace(system, given, face) {
  const values = Float64Array.from(given);
  agentBlocks.forEach(({ first, size, logarithmic }, number) => {
    const trace = logarithmic && !system.canDie(number) ? 1e-15 : 0;
    const part = values.subarray(first, first + size).map((x, i) => (face[number][i] ? x : trace));
    const total = part.reduce((sum, x) => sum + x);
    part.forEach((x, i) => (values[first + i] = x / total));
  });
  return values;
}
