// Fixed points, by Newton's method from many starts. Nothing shows that none is missed.

import { model } from "./model.js";
import { newton } from "./newton.js";
import { judge } from "./stability.js";
import { generator, indices, isUnbounded, randomValues } from "./system.js";

const MOST_FACES = model.dimension > 30 ? 2 : model.dimension > 12 ? 40 : 350;
const RANDOM_STARTS = model.dimension > 30 ? 2 : model.dimension > 12 ? 20 : 60 + 20 * model.dimension;
const MOST_POINTS = 300;
const ORDER = ["stable", "neutral", "saddle", "unstable"];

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
  const differs = a.values.findIndex((own, i) => Math.abs(own - b.values[i]) > 1e-6);
  const rank = (point) => ORDER.indexOf(point.stability) + ORDER.length * point.singular;
  return rank(a) - rank(b) || b.values[differs] - a.values[differs];
}

/** Newton's method locates a degenerate point only roughly. */
function isKnown(points, values) {
  return points.some((point) => {
    const radius = point.stability === "neutral" || point.singular ? 1e-3 : 1e-6;
    return point.values.every((own, i) => Math.abs(own - values[i]) < radius * (1 + Math.abs(own)));
  });
}

/** The smallest faces come first, so that a point on one is not taken for a point beside it. */
function* startsFor(system, points, hints, effort) {
  const random = generator();
  const faces = facesToTry(random);
  const drawn = () => randomValues(random, model.starts[0]);
  const centre = drawn().fill(1);
  for (const { variable, range, first } of model.blocks) {
    if (variable) centre[first] = range ? (range[0] + range[1]) / 2 : model.starts[0][first];
  }
  for (const hint of hints) yield [nearFace(system, hint, faceOf(system, hint))];
  yield [nearFace(system, centre, faces.at(-1))];
  for (const face of faces) if (effort === 1 || random() < 3 * effort) yield [nearFace(system, centre, face)];
  const count = Math.ceil(effort * RANDOM_STARTS);
  const anyOf = (list) => list[Math.floor(random() * list.length)];
  for (let k = 0; k < count; k++) yield [nearFace(system, drawn(), k % 2 ? anyOf(faces) : faces.at(-1))];
  // Free starts crowd at a few points of a continuum. With one coordinate held, they spread along it.
  const singular = points.filter((point) => point.singular).map((point) => faceOf(system, point.values));
  for (let k = 0; singular.length && k < count; k++) yield [nearFace(system, drawn(), anyOf(singular)), k];
}

/** A face says of each block's entries whether they are present. The interior is the last. */
function facesToTry(random) {
  const counts = model.blocks.map((block) => (isUnbounded(block) ? 1 : 2 ** block.size - 1));
  const interior = model.blocks.map((block) => indices(block.size).map(() => true));
  const total = counts.reduce((product, count) => product * count);
  const numbered = (number) =>
    model.blocks.map((block, k) => {
      const absent = number % counts[k];
      number = Math.floor(number / counts[k]);
      return indices(block.size).map((i) => !((absent >> i) & 1));
    });
  const sampled = () =>
    model.blocks.map((block) => {
      const kept = Math.floor(random() * block.size);
      return indices(block.size).map((i) => i === kept || isUnbounded(block) || random() < 0.5 / block.size);
    });
  const faces = total <= MOST_FACES ? indices(total).map(numbered) : [...indices(MOST_FACES).map(sampled), interior];
  const size = (face) => face.flat().filter(Boolean).length;
  return faces.sort((a, b) => size(a) - size(b));
}

function faceOf(system, values) {
  return model.blocks.map(({ first, size, variable, range }, number) => {
    const share = range && (values[first] - range[0]) / (range[1] - range[0]);
    const x = range ? [share, 1 - share] : variable ? [1, 1] : [...values.slice(first, first + size)];
    return x.map((own) => own > (system.canDie(number) ? 1e-5 : 0));
  });
}

/** The values moved onto a face or, where memory loss repels from it, beside it. */
function nearFace(system, given, face) {
  const values = Float64Array.from(given);
  model.blocks.forEach(({ first, size, variable, range, logarithmic }, number) => {
    const [present, trace] = [face[number], logarithmic && !system.canDie(number) ? 1e-15 : 0];
    if (range && !present.every(Boolean)) {
      values[first] = range[0] + (range[1] - range[0]) * (present[0] ? 1 - trace : trace);
    } else if (!variable) {
      const part = values.subarray(first, first + size).map((own, i) => (present[i] ? own : trace));
      const total = part.reduce((sum, own) => sum + own);
      values.set(
        part.map((own) => own / total),
        first,
      );
    }
  });
  return values;
}
