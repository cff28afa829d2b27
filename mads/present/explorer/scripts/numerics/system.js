// The model at some values of its parameters. `bind` and `printedField` come from the derivation.
//
// A state has two forms. Its `values` are what is drawn: each probability, and each variable. Its coordinates `u` are
// what is stepped. An agent's are -log x where the rule keeps faces, and otherwise -x. Only their differences matter,
// and an action that stays absent has u = Infinity. A variable has one coordinate.

import { Coordinate } from "./coordinates.js";
import { bind, model, printedField } from "../model.js";

const UNDERFLOW = 800; // exp(-u) is exactly 0
const OFF_SIMPLEX = 1e-6; // beyond the error of an integration

export const indices = (count) => Array.from({ length: count }, (_, i) => i);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const agentBlocks = model.blocks.filter((block) => !block.variable);
export const variableBlocks = model.blocks.filter((block) => block.variable);

/** The same random numbers in (0, 1) on every visit. */
export function generator() {
  let seed = 20050;
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** Uniformly random values. A variable is spread widely around its value in `base` too, as far as its range lets it. */
export function randomValues(random, base) {
  const values = Float64Array.from(base);
  for (const block of model.blocks) {
    if (block.variable) {
      const [share, centre, [low, high]] = [random(), base[block.first], block.range ?? [-Infinity, Infinity]];
      const around = centre + (block.unit + Math.abs(centre)) * Math.tan(3 * (share - 0.5));
      const isKept = !block.range || (!block.extent && low < around && around < high && random() < 0.7);
      values[block.first] = isKept ? around : low + share * (high - low);
    } else {
      const weights = indices(block.size).map(() => -Math.log(random()));
      const total = weights.reduce((sum, weight) => sum + weight);
      weights.forEach((weight, i) => (values[block.first + i] = weight / total));
    }
  }
  return values;
}

/** The entry of a block with the least u, which is an agent's likeliest action. */
export function leaderOf(u, { first, size }) {
  let leader = first;
  for (let i = first + 1; i < first + size; i++) if (u[i] < u[leader]) leader = i;
  return leader;
}

export class System {
  /** With the values of a `start`, variables get logarithms for its orbit. Without, their ends are ordinary states. */
  constructor(parameters, start) {
    const { numbers, losses, limited, ends } = bind(parameters);
    this.parameters = [...parameters];
    // A map can jump over an end.
    const near = (block) => (model.discrete ? undefined : start?.[block.first]);
    this.variables = variableBlocks.map((block, k) => ({
      block,
      entry: block.first,
      ends: ends[k],
      coordinate: new Coordinate(block.unit, ends[k], near(block)),
    }));
    this.numbers = Float64Array.from(numbers);
    this.losses = losses;
    this.allBlocks = [...model.blocks, ...model.memories];
    this.size = this.allBlocks.reduce((sum, block) => sum + block.size, 0);
    [this.finite, this.x, this.logx] = indices(3).map(() => new Float64Array(this.size));
    this.fault = this.numbers.every(Number.isFinite)
      ? model.limits.find(({ low, high }, k) => !(low <= limited[k] && limited[k] <= high))?.text
      : "A payoff or a rate is not a real number.";
    this.rate = 1 / model.timeScale;
  }

  /** du/dt, or the change of u in one step of a map. */
  field(u, out = new Float64Array(this.size)) {
    this.#observe(u);
    printedField(this.finite, this.x, this.logx, this.numbers, out);
    for (const { entry, coordinate } of this.variables) out[entry] = coordinate.velocity(out[entry], this.x[entry]);
    return out;
  }

  values(u) {
    this.#observe(u);
    return this.x.slice(0, model.size);
  }

  /** Last rewards are taken to be the present ones. */
  coordinates(values) {
    const u = new Float64Array(this.size);
    agentBlocks.forEach(({ first, size, logarithmic }, number) => {
      const deepest = model.discrete && this.losses[number] === 1 ? UNDERFLOW : Infinity; // all is forgotten at once
      for (let i = first; i < first + size; i++)
        u[i] = logarithmic ? Math.min(-Math.log(values[i]), deepest) : -values[i];
    });
    for (const { entry, coordinate } of this.variables) u[entry] = coordinate.of(values[entry]);
    if (model.memories.length) u.set(this.field(u).subarray(model.size), model.size);
    return u;
  }

  /** The rate of change of the values, or their change in one step. */
  velocity(values) {
    const u = this.coordinates(values);
    const step = model.discrete ? 1 : 1e-6 / this.rate;
    const moved = this.values(this.field(u).map((slope, i) => u[i] + step * slope));
    return moved.map((value, i) => (value - values[i]) / step);
  }

  /** The block, if any, that has left its simplex or its range. */
  strayed(u) {
    this.#observe(u);
    const isOff = ({ first, size }) => this.x.subarray(first, first + size).some((x) => x < -OFF_SIMPLEX);
    const isOutside = ({ first, range, unit }) => {
      const value = this.x[first];
      return Math.abs(value - clamp(value, ...range)) > OFF_SIMPLEX * (unit + Math.abs(value));
    };
    return (
      agentBlocks.find((block) => !block.logarithmic && isOff(block)) ??
      variableBlocks.find((block) => block.range && isOutside(block))
    );
  }

  /** Whether actions of this block can die out for good. */
  canDie(number) {
    const block = this.allBlocks[number];
    return Boolean(block.logarithmic) && this.losses[number] <= 0;
  }

  #observe(u) {
    const { finite, x, logx } = this;
    finite.set(u);
    for (const { entry, coordinate } of this.variables) finite[entry] = x[entry] = coordinate.value(u[entry]);
    for (const block of agentBlocks) {
      const { first, size } = block;
      const end = first + size;
      let total = 0;
      if (block.logarithmic) {
        const leader = leaderOf(u, block);
        for (let i = first; i < end; i++) {
          if (u[i] === Infinity) finite[i] = u[leader] + UNDERFLOW;
          logx[i] = u[leader] - finite[i];
          x[i] = Math.exp(logx[i]);
          if (i !== leader) total += x[i];
        }
        const shift = Math.log1p(total);
        for (let i = first; i < end; i++) {
          x[i] /= 1 + total;
          logx[i] -= shift;
        }
      } else {
        for (let i = first; i < end; i++) total += u[i];
        for (let i = first; i < end; i++) x[i] = (1 + total) / size - u[i];
      }
    }
  }
}
