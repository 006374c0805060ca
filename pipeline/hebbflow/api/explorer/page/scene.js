// What is on show: an overview, an answer's surroundings and a few expansions. Each is bounded, so the
// page's work does not grow with the size of the memory.

import { call } from "./api.js";

const OVERVIEW = 140;
const AROUND_HITS = 140;
const EXPANDED = 120;
const MOST_CENTRES = 100;

export async function loadScene({ mind, asOf, question, limit, expanded }) {
  const whose = { ...mind, as_of: asOf };
  const near = (around, limit) => call("neighbourhood", { ...whose, around, limit });
  const [overview, expansion, answer] = await Promise.all([
    near([], OVERVIEW),
    expanded.length ? near(expanded, EXPANDED) : null,
    question
      ? call("recall", { ...whose, question, limit, explain: true, learn: false }).catch((error) => ({ error }))
      : null,
  ]);
  const hits = answer?.hits ?? [];
  const lit = new Set([...hits.map((hit) => hit.id), ...hits.flatMap((hit) => hit.path.map((step) => step.source))]);
  const surroundings = lit.size ? await near([...lit].slice(0, MOST_CENTRES), AROUND_HITS) : null;

  const parts = [overview, expansion, surroundings].filter(Boolean);
  const nodes = new Map(parts.flatMap((part) => part.nodes).map((node) => [node.id, node]));
  const links = new Map(parts.flatMap((part) => part.links).map((link) => [nameOf(link), link]));
  return { nodes, links: [...links.values()], answer, hits, first: overview.first, last: overview.last };
}

export const nameOf = (link) => JSON.stringify([link.kind, link.source, link.target]);

/** The memories with the most learned weight, most first. */
export const hubsOf = (scene) =>
  [...scene.nodes.values()]
    .filter((node) => node.hub >= 1)
    .sort((a, b) => b.hub - a.hub)
    .slice(0, 6);
