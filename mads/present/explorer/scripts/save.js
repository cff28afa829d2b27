// The page's pictures as one SVG file.

import { symbolOf } from "./views/diagram.js";
import { model } from "./model.js";
import { FONT, byId, html, numeral, svg, text } from "./views/svg.js";

const GAP = 16;

/** The portrait stands beside the other pictures or, if it has several panels, above them. */
export function saveFigure({ parameters }) {
  const panels = [...byId("portrait").children];
  const others = [byId("diagram"), byId("series")].filter(Boolean);
  const parts = [];
  const placed = (picture, x, y) => {
    const { width, height } = picture.viewBox.baseVal;
    parts.push(svg("g", { transform: `translate(${x} ${y})` }, [...picture.cloneNode(true).childNodes]));
    return [x + width + GAP, y + height + GAP];
  };
  let [width, height] = [GAP, GAP];
  for (const panel of panels) [width, height] = placed(panel, width, GAP);
  let [x, y] = panels.length > 1 ? [GAP, height] : [width, GAP];
  for (const picture of others) {
    const [right, bottom] = placed(picture, x, y);
    [x, y] = panels.length > 1 ? [right, y] : [x, bottom];
    [width, height] = [Math.max(width, right), Math.max(height, bottom)];
  }
  const settings = parameters.map((value, k) => [symbolOf(k), ` = ${numeral(value, 6)}. `]);
  const perLine = Math.max(1, Math.floor(width / 130));
  for (settings.push("Numerical."); settings.length; height += 20) {
    parts.push(text(GAP, height, settings.splice(0, perLine), { "text-anchor": "start" }));
  }
  const about = [
    svg("title", {}, document.title),
    svg("desc", {}, `mads-hopfield ${model.version}: ${byId("command").textContent}`),
  ];
  const figure = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, ...FONT },
    about,
    svg("rect", { width, height, fill: "white" }),
    parts,
  );
  const source = new XMLSerializer().serializeToString(figure).replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd"); // XML has no such characters
  html("a", {
    href: `data:image/svg+xml,${encodeURIComponent(source.toWellFormed())}`,
    download: "figure.svg",
  }).click();
}
