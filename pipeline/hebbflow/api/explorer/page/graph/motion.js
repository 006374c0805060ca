// Which memory a key leads to.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const IN_TIME = { "[": -1, "]": 1, PageUp: -1, PageDown: 1 };

/** Undefined if the key is not one that moves. Arrows may miss a memory; going by time reaches every one. */
export function destination(key, from, nodes) {
  if (!(key in DIRECTIONS || key in IN_TIME) || nodes.empty()) return undefined;
  if (from.empty()) return nodes.max((node) => node.data("size")).ele;
  if (key in IN_TIME) {
    const inOrder = nodes.toArray().sort((a, b) => a.data("at") - b.data("at"));
    return inOrder.at((inOrder.findIndex((node) => node.same(from)) + IN_TIME[key]) % inOrder.length);
  }
  const [dx, dy] = DIRECTIONS[key];
  const nearest = nodes.min((node) => {
    const [x, y] = [node.position("x") - from.position("x"), node.position("y") - from.position("y")];
    const [ahead, aside] = [x * dx + y * dy, Math.abs(x * dy - y * dx)];
    return ahead > 0 ? ahead + 2 * aside : Infinity;
  });
  return nearest.ele ?? from;
}
