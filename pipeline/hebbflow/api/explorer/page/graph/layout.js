// Where memories go. Those already placed start from where they are, so the picture keeps its shape.

import { hubsOf } from "../scene.js";
import "../vendor/d3-dispatch.min.js";
import "../vendor/d3-quadtree.min.js";
import "../vendor/d3-timer.min.js";
import "../vendor/d3-force.min.js";

const { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } = globalThis.d3;
const LENGTH = { association: 80, sequence: 34, source: 24 };
const BRIDGE = 190; // a learned edge between conversations is long and slack, so each stays a cluster

export const sizeOf = (memory) =>
  (memory.kind !== "turn" ? 14 : memory.role === "assistant" ? 8 : 11) + 8 * Math.sqrt(Math.min(memory.hub, 9));

/** A well-linked memory is likely to be lit and labelled, so it keeps its neighbours further off. */
const roomOf = (memory) => sizeOf(memory) / 2 + 6 + 11 * Math.min(memory.hub, 4);

/** Takes and gives a map from id to position. `aspect` is the view's width over its height. */
export function layOut(scene, placed, aspect) {
  const bodies = new Map(
    [...scene.nodes.values()]
      .sort((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp))
      .map((memory) => [memory.id, { id: memory.id, room: roomOf(memory), ...placed.get(memory.id) }]),
  );
  const fresh = [...bodies.keys()].filter((id) => !placed.has(id)).length;
  if (!fresh) return placed;

  const afresh = fresh > bodies.size / 2;
  const [greatest] = hubsOf(scene);
  if (afresh) inARing([...bodies.values()]);
  else besideNeighbours(bodies, scene.links);
  if (afresh && greatest) Object.assign(bodies.get(greatest.id), { fx: 0, fy: 0 });
  const conversationOf = (end) => scene.nodes.get(end.id).conversation_id;
  const bridges = (link) => link.kind === "association" && conversationOf(link.source) !== conversationOf(link.target);
  const springs = forceLink(scene.links.map((link) => ({ ...link })))
    .id((body) => body.id)
    .distance((link) => (bridges(link) ? BRIDGE : LENGTH[link.kind]))
    .strength((link) => (link.kind === "association" ? (bridges(link) ? 0.05 : 0.2) * link.weight : 0.9));
  const ticks = afresh ? 200 : 70;
  forceSimulation([...bodies.values()])
    .stop()
    .alpha(afresh ? 1 : 0.2)
    .alphaDecay(1 - 0.01 ** (1 / ticks))
    .force("links", springs)
    .force("apart", forceManyBody().strength(-105))
    .force("room", forceCollide((body) => body.room))
    .force("x", forceX().strength(0.075 / aspect))
    .force("y", forceY().strength(0.075 * aspect))
    .tick(ticks);
  return new Map([...bodies].map(([id, { x, y }]) => [id, { x, y }]));
}

/** In order of time, so that conversations start out untangled. */
function inARing(bodies) {
  const radius = 30 * Math.sqrt(bodies.length);
  bodies.forEach((body, index) => {
    const angle = (2 * Math.PI * index) / bodies.length;
    Object.assign(body, { x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
  });
}

/** A newcomer that is linked to nothing in view starts on the rim, where there is room. */
function besideNeighbours(bodies, links) {
  const put = (body, by, distance, turn) =>
    Object.assign(body, { x: by.x + distance * Math.cos(2.4 * turn), y: by.y + distance * Math.sin(2.4 * turn) });
  const followLinks = () =>
    links.forEach((link, index) => {
      const ends = [bodies.get(link.source), bodies.get(link.target)];
      const [known, fresh] = "x" in ends[0] ? ends : ends.reverse();
      if ("x" in known && !("x" in fresh)) put(fresh, known, 30, index);
    });
  followLinks();
  let islands = 0;
  for (const body of bodies.values()) {
    if ("x" in body) continue;
    put(body, { x: 0, y: 0 }, 45 * Math.sqrt(bodies.size), islands++);
    followLinks();
  }
}
