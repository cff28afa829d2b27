// The sliders, and the choice of axes.

import { model } from "./model.js";
import { quantities, triples } from "./views/quantities.js";
import { byId, html, roundUp, shortened } from "./views/svg.js";
import { clamp } from "./numerics/system.js";

const LONGEST = 1e6;

/** Wires up the page's sliders. The function that it returns shows the session's values in them. */
export function sliders(session) {
  const rows = [...document.querySelectorAll("#sliders .slider")].map((row, k) => {
    const [number, range] = [row.querySelector("[type=number]"), row.querySelector("[type=range]")];
    for (const input of [number, range]) {
      input.addEventListener(
        "input",
        () => Number.isFinite(input.valueAsNumber) && session.setParameter(k, input.valueAsNumber),
      );
    }
    number.addEventListener("blur", () => session.refresh());
    return { number, range };
  });
  const [typed, dragged] = [byId("until"), byId("until-range")];
  const setUntil = (time) =>
    time > 0 && session.setUntil(model.discrete ? clamp(Math.round(time), 1, LONGEST) : Math.min(time, LONGEST));
  const decade = Math.round(Math.log10(session.until));
  Object.assign(dragged, { min: Math.max(decade - 2, model.discrete ? 0 : -Infinity), max: decade + 2 });
  typed.addEventListener("input", () => setUntil(typed.valueAsNumber));
  typed.addEventListener("blur", () => session.refresh());
  dragged.addEventListener("input", () => setUntil(Number((10 ** dragged.valueAsNumber).toPrecision(2))));

  return () => {
    rows.forEach(({ number, range }, k) => {
      // A typed value beyond the slider's ends moves them, unless the model refuses it.
      const [value, { low, high }] = [session.parameters[k], model.sliders[k]];
      if (document.activeElement !== range) {
        const [min, max] = session.system.fault ? [low, high] : [Math.min(low, value), Math.max(high, value)];
        Object.assign(range, { min, max, step: roundUp((max - min) / 250 || 1) });
      }
      range.value = value;
      if (document.activeElement !== number) number.value = Number(value.toPrecision(10));
    });
    if (document.activeElement !== typed) typed.value = session.until;
    if (document.activeElement !== dragged) dragged.value = Math.log10(session.until);
    dragged.setAttribute("aria-valuetext", session.until);
  };
}

/** Fills in the menus of views and axes, and returns the function that keeps them up to date. */
export function axisMenus(session) {
  const names = (some) => some.map((item) => item.name);
  // Each agent's first action comes first, since the others tell less that is new.
  const spread = names(quantities.toSorted((a, b) => a.entry - a.block.first - (b.entry - b.block.first)));
  const views = Object.entries({
    Triangles: triples.length && names(triples).slice(0, triples.length > 4 ? 3 : 4),
    Line: model.shownDimension === 1 && spread.slice(0, 1),
    Plane: model.shownDimension >= 2 && spread.slice(0, 2),
    Cube: model.shownDimension >= 3 && spread.slice(0, 3),
  }).filter(([, axes]) => axes);
  const menu = (label, choices, chosen, choose) => {
    const select = html(
      "select",
      { "aria-label": label },
      choices.map((choice) => html("option", { value: choice }, shortened(choice, 24))),
    );
    select.value = chosen;
    select.addEventListener("change", () => {
      session.axes = choose(select.value);
      session.refresh();
    });
    return choices.length > 1 && select;
  };
  let shown;
  return () => {
    const { axes } = session;
    if (shown === axes) return;
    shown = axes;
    const view = spread.includes(axes[0]) ? ["Line", "Plane", "Cube"][axes.length - 1] : "Triangles";
    const choices = names(view === "Triangles" ? (triples.length > axes.length ? triples : []) : quantities);
    // An axis that is taken changes places with this one.
    const replaced = (k) => (name) => axes.map((axis, i) => (i === k ? name : axis === name ? axes[k] : axis));
    const menus = [
      menu(
        "View",
        views.map(([name]) => name),
        view,
        (name) => new Map(views).get(name),
      ),
      ...axes.map((name, k) => menu(`Axis ${k + 1}`, choices, name, replaced(k))),
    ].filter(Boolean);
    const focused = [...byId("axes").children].indexOf(document.activeElement);
    byId("axes").replaceChildren(...menus);
    menus[focused]?.focus();
  };
}
