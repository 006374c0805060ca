// One memory: its text, what can be done with it, why it was recalled, and what it is linked to.

import { ACTIONS } from "../actions.js";
import { empty, h } from "../dom.js";
import { hubsOf } from "../scene.js";
import { author, minute } from "../words.js";
import { explanation } from "./explanation.js";
import { mark, row, section } from "./pieces.js";

export const noMemory = (scene, { select }) => [
  empty("No memory is selected", "Choose one in the graph, with the pointer or the arrow keys."),
  section("Hubs", hubsOf(scene).map((hub) => row(hub, `total weight ${hub.hub.toFixed(2)}`, select))),
];

export function memoryPanel(memory, hit, scene, { select, expand, act }) {
  const inGraph = scene.nodes.has(memory.id);
  const button = (action) =>
    h("button", { class: action.warning ? "risky" : "", onclick: () => act(action, memory) }, action.label);
  return [
    h(
      "p",
      { class: "about" },
      mark(memory),
      h("small", {}, `${memory.layer} · `, h("bdi", {}, author(memory)), ` · ${minute(memory.timestamp)}`),
      memory.archived && h("b", { class: "tag" }, "archived"),
      memory.withheld && h("b", { class: "tag" }, "withheld"),
    ),
    h("blockquote", { dir: "auto" }, memory.text),
    h(
      "div",
      { class: "actions" },
      inGraph && h("button", { onclick: () => expand(memory.id) }, "Expand"),
      ACTIONS.filter((action) => action.offered(memory)).map(button),
    ),
    hit && explanation(hit, scene, select),
    linked(memory, scene, select),
    section("Record", [record(memory)]),
  ];
}

function linked({ id }, scene, select) {
  const rows = (wanted, note) =>
    scene.links
      .filter((link) => (link.source === id || link.target === id) && wanted(link))
      .sort((a, b) => b.weight - a.weight)
      .map((link) => row(scene.nodes.get(link.source === id ? link.target : link.source), note(link), select));
  const learned = (link) => link.kind === "association";
  const notes = { sequence: ["next turn", "previous turn"], source: ["its source", "derived from it"] };
  return [
    section("Learned edges", rows(learned, (link) => `weight ${link.weight.toFixed(2)}`)),
    section("Around it", rows((link) => !learned(link), (link) => notes[link.kind][link.source === id ? 0 : 1])),
  ];
}

function record(memory) {
  const fields = {
    Id: memory.id,
    Agent: memory.agent_id,
    Conversation: memory.conversation_id,
    "Times shown": memory.shown,
    "Times used": memory.used,
    Metadata: Object.keys(memory.metadata).length ? JSON.stringify(memory.metadata) : null,
  };
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return h("dl", {}, given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}
