// The selected orbit against time, with a panel for each agent and variable in view.

import { model } from "../model.js";
import { blocksInView, quantities, rangeOf } from "./quantities.js";
import {
  BLUE,
  GREY,
  INK,
  PALETTE,
  Plot,
  byId,
  dots,
  paint,
  pointerIn,
  shortened,
  stroke,
  svg,
  text,
  through,
  widthOf,
} from "./svg.js";
import { clamp } from "../numerics/system.js";

const [HEADING, FOOT] = [28, 46];
const LETTER = 7.5; // a generous width

export class Series {
  #picture = byId("series");
  #cursor = svg("g");

  /** `onTime` hears of the time under the pointer, and of null when that leaves. */
  constructor(session, onTime) {
    this.session = session;
    const timeAt = (event) => clamp(this.plots[0].read(pointerIn(this.#picture, event))[0], 0, session.until);
    this.#picture.addEventListener("pointermove", (event) => onTime(timeAt(event)));
    this.#picture.addEventListener("pointerleave", () => onTime(null));
  }

  draw() {
    const { selected, until, axes } = this.session;
    const [blocks, width] = [blocksInView(axes), widthOf(this.#picture)];
    const room = model.diagram || document.body.dataset.panels > 1 ? 190 : width - FOOT;
    const rise = Math.max(78, room / blocks.length);
    this.plots = [];
    const panels = blocks.map((block, k) => {
      const ofBlock = quantities.filter((quantity) => quantity.block === block);
      const box = [52, k * rise + HEADING, width - 18, (k + 1) * rise];
      const plot = (this.plots[k] = new Plot(
        box,
        [0, until],
        rangeOf(ofBlock[0], () => selected.states),
      ));
      const curves = ofBlock.map(({ entry }, i) => {
        const points = selected.states.map((state, step) => plot.place(selected.times[step], state[entry]));
        const colour = block.variable ? BLUE : PALETTE[i % PALETTE.length];
        return model.discrete
          ? [stroke(through(points), colour, 1, { opacity: 0.35 }), dots(points, colour, 3)]
          : stroke(through(points), colour, 1.6);
      });
      return [
        plot.axes(k === blocks.length - 1 && (model.discrete ? "step" : "time")),
        curves.reverse(),
        heading(block, plot),
      ];
    });
    paint(this.#picture, width, blocks.length * rise + FOOT, panels, this.#cursor);
  }

  showTime(time) {
    const rule = (plot) => stroke(through(plot.up.map((end) => plot.place(time, end))), INK, 1);
    this.#cursor.replaceChildren(...(time === null ? [] : this.plots.map(rule)));
  }
}

/** The name, and as many of the actions as fit, each beside its colour. */
function heading({ name, actions = [] }, { left, right, top }) {
  const title = shortened(name, actions.length ? 12 : 30);
  const parts = [svg("tspan", { fill: INK, "font-weight": 600 }, title)];
  let used = LETTER * (title.length + 3);
  for (const [i, action] of actions.entries()) {
    const label = shortened(action, 10);
    if (i === PALETTE.length || (used += LETTER * (label.length + 3)) > right - left) {
      parts.push(" …");
      break;
    }
    parts.push(svg("tspan", { dx: 12, fill: PALETTE[i] }, "● "), label);
  }
  return text(left, top - 11, parts, { fill: GREY, "text-anchor": "start" });
}
