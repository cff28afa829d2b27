// The bifurcation diagram that came with the page, and the mark that moves with its parameter.

import { model } from "../model.js";
import { quantities, rangeOf } from "./quantities.js";
import {
  BLUE,
  GREEN,
  GREY,
  HALO,
  INK,
  PURPLE,
  Plot,
  VERMILION,
  byId,
  dots,
  marker,
  numeral,
  paint,
  pointerIn,
  roundUp,
  stroke,
  svg,
  text,
  through,
  widthOf,
} from "./svg.js";
import { clamp } from "../numerics/system.js";

const DASHES = { stable: "none", unstable: "5 4", undecided: "1 4" };
const MOST_NAMED = 6;

export class Diagram {
  #picture = byId("diagram");

  constructor(session) {
    this.session = session;
    const { slider, low, high } = model.diagram;
    const grain = roundUp((high - low) / 1000);
    const pick = (event) => {
      const [value] = this.plot.read(pointerIn(this.#picture, event));
      session.setParameter(slider, clamp(Number((grain * Math.round(value / grain)).toPrecision(12)), low, high));
    };
    this.#picture.addEventListener("pointerdown", (event) => this.#picture.setPointerCapture(event.pointerId));
    this.#picture.addEventListener("pointermove", (event) => event.buttons === 1 && event.movementX && pick(event));
    this.#picture.addEventListener("click", pick);
  }

  /** Upward runs the portrait's first axis. */
  draw() {
    const { axes, parameters, points, swept, diagramHolds } = this.session;
    const { slider, low, high, branches, cycles, bifurcations } = model.diagram;
    const quantity =
      quantities.find((candidate) => candidate.name === axes[0]) ??
      quantities.find((candidate) => candidate.block.name === axes[0]);
    const { entry } = quantity;
    const width = widthOf(this.#picture);
    const [least, most] = rangeOf(quantity, () =>
      [...branches, ...cycles].flatMap((piece) => piece.states).concat(model.starts),
    );
    const margin = 0.05 * (most - least);
    const plot = (this.plot = new Plot([52, 8, width - 18, 215], [low, high], [least - margin, most + margin]));
    const place = (value, state) => plot.place(value, clamp(state[entry], ...plot.up));
    const curves = (pieces, colour) => {
      // Mirror images may coincide in the picture, and dashes laid over dashes look solid.
      const paths = new Map(
        pieces.map((piece) => [
          through(piece.values.map((parameter, k) => place(parameter, piece.states[k]))),
          piece.stability,
        ]),
      );
      return [...paths].map(([d, stability]) =>
        stroke(d, stability === "undecided" ? GREY : colour, stability === "stable" ? 2.2 : 1.3, {
          "stroke-dasharray": DASHES[stability],
        }),
      );
    };
    const marks = bifurcations.map(({ value, state, name }) => {
      const [x, y] = place(value, state);
      const side = x > (plot.left + plot.right) / 2 ? -1 : 1;
      const looks = { fill: INK, "font-size": 12, "text-anchor": side > 0 ? "start" : "end", ...HALO };
      return [
        svg(
          "rect",
          { x: x - 3.5, y: y - 3.5, width: 7, height: 7, fill: PURPLE, stroke: "white" },
          svg("title", {}, `${name} at ${numeral(value, 7)}`),
        ),
        bifurcations.length <= MOST_NAMED && text(x + 8 * side, y + (y < plot.top + 26 ? 13 : -11), name, looks),
      ];
    });
    const sweep = [false, true].map((isStable) => {
      const chosen = ({ value, points: found }) =>
        found.filter((point) => (point.stability === "stable") === isStable).map((point) => place(value, point.values));
      return dots(swept.flatMap(chosen), isStable ? BLUE : GREY, isStable ? 4.5 : 2.5);
    });
    const value = parameters[slider];
    const isInRange = low <= value && value <= high;
    const rule = through(plot.up.map((end) => plot.place(clamp(value, low, high), end)));
    const mark = [
      stroke(rule, VERMILION, 1.6, { id: "mark", "stroke-dasharray": isInRange ? "none" : "2 5" }),
      isInRange && points.toReversed().map((point) => marker(place(value, point.values), point.stability, 4.5)),
    ];
    const computed = svg(
      "g",
      { opacity: diagramHolds ? 1 : 0.18 },
      curves(branches, BLUE),
      curves(cycles, GREEN),
      marks,
    );
    paint(this.#picture, width, 260, plot.axes(symbolOf(slider), quantity.label), computed, sweep, mark);
    byId("diagram-holds").hidden = !diagramHolds;
    byId("diagram-moved").hidden = diagramHolds;
  }
}

/** A slider's typeset symbol as text for a picture. */
export function symbolOf(slider) {
  const symbol = document.querySelectorAll("#sliders .slider math")[slider];
  const [stem, index] = symbol.querySelector("msub")?.children ?? [symbol];
  const lowered =
    index && svg("tspan", { "baseline-shift": "sub", "font-size": "75%" }, index.textContent.normalize("NFKC"));
  return svg("tspan", { "font-style": "italic" }, stem.textContent.normalize("NFKC"), lowered);
}
