// Why a hit has its score: the parts that add up to it, and the edges that led to it.

import { h } from "../dom.js";
import { partsOf, stepsOf } from "../scores.js";
import { signed } from "../words.js";
import { row, section } from "./pieces.js";

const EDGES = {
  association: "by a learned edge",
  sequence: "as a nearby turn",
  reply: "as its reply",
  entity: "by a shared name",
  distilled: "as its source",
};

export function explanation(hit, scene, select) {
  const parts = partsOf(hit);
  const largest = Math.max(...parts.map((part) => Math.abs(part.value))) || 1;
  const line = ({ name, label, group, value }) =>
    h(
      "tr",
      { title: name },
      h("th", { scope: "row" }, label),
      h("td", {}, h("span", { class: "bar" }, h("i", {
        class: value < 0 ? "against" : group,
        style: { width: `${(100 * Math.abs(value)) / largest}%` },
      }))),
      h("td", {}, signed(value)),
    );
  const total = h("tr", {}, h("th", { colspan: 2, scope: "row" }, "Score"), h("td", {}, hit.score.toFixed(2)));
  const steps = stepsOf(hit)
    .filter((step) => step.source !== hit.id && scene.nodes.has(step.source))
    .sort((a, b) => (hit.parts[b.edge] ?? 0) - (hit.parts[a.edge] ?? 0));
  const how = (step) => (step.target === hit.id ? (EDGES[step.edge] ?? step.edge) : "one learned edge earlier");
  const origins = [...Map.groupBy(steps, (step) => step.source)];
  return [
    section("Why it was recalled", [
      h("table", { class: "parts" }, h("tbody", {}, parts.map(line)), h("tfoot", {}, total)),
      h("small", {}, `Found via ${hit.via.join(", ")}` + (hit.confidence ? ` · confidence ${hit.confidence.toFixed(2)}` : "")),
    ]),
    section("Reached from", origins.map(([id, ways]) => row(scene.nodes.get(id), ways.map(how).join(", and "), select))),
  ];
}
