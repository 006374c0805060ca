// The relationship's five numbers, and how each came to be.

import { call } from "../api.js";
import { empty, h } from "../dom.js";
import { day } from "../words.js";
import { section } from "./pieces.js";

const SIDES = ["trust", "affection", "respect", "guardedness", "stability"];
const MOST_SHIFTS = 10;

export async function relationshipPanel({ mind, asOf }) {
  const { history: all, ...today } = await call("relationship", mind);
  const history = all.filter((shift) => !asOf || Date.parse(shift.at) <= Date.parse(asOf));
  if (all.length && !history.length) return empty("No shift on record by then", "Move forward in time.");
  const bond = (asOf && history.at(-1)) || today;
  // One scale for all five, or a side that has barely moved would look as lively as one that has.
  const reach = Math.max(0.1, ...history.flatMap((shift) => SIDES.map((side) => Math.abs(shift[side] - 0.5))));
  const side = (name) =>
    h(
      "div",
      { class: "side" },
      h("span", {}, name),
      sparkline(history.map((shift) => shift[name]), reach),
      h("data", { value: bond[name] }, bond[name].toFixed(2)),
    );
  const shift = ({ cause, at }) => [h("dt", {}, day(at)), h("dd", {}, cause)];
  return [
    section("From 0 to 1; strangers start at 0.5", SIDES.map(side)),
    history.length
      ? section("Latest shifts", [h("dl", {}, history.slice(-MOST_SHIFTS).reverse().map(shift))])
      : empty("Nothing has moved it yet", "Kept and broken promises do, and so do reported impacts."),
  ];
}

function sparkline(values, reach) {
  const points = values.map((value, index) => [(120 * index) / (values.length - 1 || 1), 18 - (16 * (value - 0.5)) / reach]);
  return h(
    "svg",
    { viewBox: "0 0 120 36", "aria-hidden": true },
    h("line", { x1: 0, x2: 120, y1: 18, y2: 18 }),
    h("polyline", { points: points.join(" ") }),
  );
}
