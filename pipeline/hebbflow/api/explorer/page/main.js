// Holds what the visitor has chosen, loads the scene for it, and hands that to each part of the page.

import { newestOnly } from "./api.js";
import { carryOut } from "./actions.js";
import { byId, empty, failure, fill } from "./dom.js";
import { startGraph } from "./graph/graph.js";
import { startDetails } from "./panels/details.js";
import { markHit, showAnswer } from "./panels/hits.js";
import { startPicker } from "./picker.js";
import { loadScene } from "./scene.js";
import { startTheme } from "./theme.js";
import { startTimeline } from "./timeline.js";
import { count } from "./words.js";

const MOST_EXPANDED = 8;
const NOTHING = { nodes: new Map(), links: [], hits: [], answer: null };

const run = newestOnly();
let chosen = {};
let scene = NOTHING;
let selectedId = null;

const graph = startGraph({ select, expand });
const details = startDetails({ select, expand, visit, act });
const timeline = startTimeline((asOf) => choose({ asOf }));

function open(mind) {
  byId("welcome").hidden = true;
  byId("explorer").hidden = false;
  byId("question").value = "";
  byId("question").focus();
  timeline.reset();
  chosen = { mind, expanded: [] };
  show(NOTHING);
  choose({});
}

/** `lightUp` plays the answer's arrival, and `focusOn` selects a memory once the scene holds it. */
function choose(changes, { lightUp = false, focusOn } = {}) {
  chosen = { ...chosen, ...changes };
  byId("explorer").ariaBusy = true;
  return run(
    () => loadScene(chosen),
    (loaded) => {
      selectedId = focusOn ?? (lightUp ? loaded.hits[0]?.id : null) ?? selectedId;
      show(loaded, lightUp);
      if (!loaded.nodes.size) fill(byId("graph-state"), nothingHere());
      byId("explorer").ariaBusy = false;
    },
    (error) => {
      show(NOTHING);
      fill(byId("graph-state"), failure(error, () => choose({})));
      byId("explorer").ariaBusy = false;
    },
  );
}

const nothingHere = () =>
  chosen.asOf
    ? empty("Nothing had been said yet", "Move forward in time.")
    : empty("No memories here", "Check the user, the agent and the tenant. Each agent has a memory of its own.");

function show(loaded, lightUp = false) {
  scene = loaded;
  const learned = scene.links.filter((link) => link.kind === "association").length;
  const counts = `${count(scene.nodes.size, "memory", "memories")} and ${count(learned, "learned edge")} in view`;
  fill(byId("counts"), scene.nodes.size > 0 && counts);
  fill(byId("graph-state"));
  timeline.cover(scene);
  graph.show(scene, lightUp);
  showAnswer(scene, { select, retry: () => choose({}, { lightUp: true }) });
  details.show(chosen, scene);
  select(selectedId, { reveal: lightUp });
}

function select(id, { reveal = true } = {}) {
  const hit = scene.hits.find((each) => each.id === id);
  const memory = scene.nodes.get(id) ?? hit; // another agent's shared memory is a hit, but not in this graph
  selectedId = memory?.id ?? null;
  graph.select(selectedId);
  markHit(selectedId);
  details.select(memory, hit, reveal);
}

function expand(id) {
  const expanded = [id, ...chosen.expanded.filter((other) => other !== id)].slice(0, MOST_EXPANDED);
  return choose({ expanded }, { focusOn: id });
}

/** Selects a memory that may not be in view. */
async function visit(id) {
  if (!scene.nodes.has(id)) await expand(id);
  select(id);
}

async function act(action, memory) {
  const { mind } = chosen;
  const result = await carryOut(action, mind, memory);
  if (!result) return;
  // A pin is a new memory, made now, so it is shown unless the visitor is looking elsewhere.
  await (result.id && mind === chosen.mind && !chosen.asOf ? expand(result.id) : choose({}));
}

function ask() {
  const limit = Number(byId("limit").value) || undefined;
  choose({ question: byId("question").value.trim(), limit }, { lightUp: true });
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
byId("limit").addEventListener("change", () => chosen.question && ask());
byId("question").addEventListener("input", (event) => chosen.question && !event.target.value && ask());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, dialog")) return;
  event.preventDefault();
  byId("question").focus();
});

startTheme(graph.restyle);
startPicker(open);
