// Labels lie over the canvas at a fixed size. The most important are placed first, and none overlap.

import { fill, h } from "../dom.js";
import { clipped } from "../words.js";

const MOST = 36;
const HEIGHT = 20;
const ruler = document.createElement("canvas").getContext("2d");

const RANKS = [["hovered", 500], ["chosen", 400], ["direct", 300], ["spread", 200], ["seed", 100]];
const rankOf = (node) => (RANKS.find(([name]) => node.hasClass(name))?.[1] ?? 0) + node.data("size");
const overlap = (a, b) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;

function boxOf(node) {
  const { x, y } = node.renderedPosition();
  const radius = node.renderedWidth() / 2 + 2;
  return { x1: x - radius, x2: x + radius, y1: y - radius, y2: y + radius };
}

/** Below, above, to the right and to the left. */
function placesBy({ x1, x2, y1, y2 }, width) {
  const [centre, middle] = [(x1 + x2 - width) / 2, (y1 + y2 - HEIGHT) / 2];
  return [[centre, y2 + 5], [centre, y1 - 5 - HEIGHT], [x2 + 5, middle], [x1 - 5 - width, middle]].map(
    ([x, y]) => ({ x1: x, y1: y, x2: x + width, y2: y + HEIGHT }),
  );
}

export function drawLabels(cy, layer) {
  ruler.font = "500 11.5px Inter, sans-serif";
  const inView = (box) => box.x1 > 0 && box.y1 > 0 && box.x2 < cy.width() && box.y2 < cy.height();
  const nodes = cy
    .nodes()
    .map((node) => ({ node, box: boxOf(node), rank: rankOf(node) }))
    .filter(({ box }) => inView(box))
    .sort((a, b) => b.rank - a.rank);
  const taken = [];
  const labels = [];
  for (const { node, box, rank } of nodes) {
    if (labels.length === MOST) break;
    const prominent = rank >= 200;
    const text = clipped(node.data("text"), node.hasClass("hovered") ? 70 : prominent ? 34 : 24);
    const covers = (place) =>
      nodes.reduce((sum, other) => sum + (overlap(place, other.box) ? (other.rank >= 200 ? 20 : 1) : 0), 0);
    const [place] = placesBy(box, ruler.measureText(text).width + 14)
      .filter((each) => inView(each) && !taken.some((other) => overlap(each, other)))
      .sort((a, b) => covers(a) - covers(b));
    if (!place || (!prominent && covers(place) > (node.data("hub") ? 1 : 0))) continue;
    taken.push(place);
    const style = { left: `${place.x1}px`, top: `${place.y1}px` };
    labels.push(h("span", { class: node.classes().join(" "), dir: "auto", style }, text));
  }
  fill(layer, labels);
}
