// The only writes that the page makes: pin, unpin, restore and forget.

import { call } from "./api.js";
import { agreed, byId } from "./dom.js";
import { clipped } from "./words.js";

const PINNED = ["core", "instruction", "identity"];
const NOTICE_MS = 6000;
const PROBLEM_MS = 30_000;

export const ACTIONS = [
  {
    operation: "restore",
    label: "Restore",
    offered: (memory) => memory.archived || memory.withheld,
    done: "Restored. It can be recalled again.",
  },
  {
    operation: "pin",
    label: "Pin",
    offered: (memory) => !PINNED.includes(memory.kind) && memory.layer !== "cross-context",
    done: "Pinned as a core memory.",
  },
  {
    operation: "unpin",
    label: "Unpin",
    offered: (memory) => PINNED.includes(memory.kind),
    warning: "It will no longer go into every prompt. The turn that it came from stays.",
    done: "Unpinned.",
  },
  {
    operation: "forget",
    label: "Forget",
    offered: (memory) => !PINNED.includes(memory.kind),
    warning: "It goes for good, from the journal too, with everything derived from it. This cannot be undone.",
    done: "Forgotten.",
  },
];

/** Resolves to the server's answer, or to null if nothing changed. */
export async function carryOut(action, { agent_id, ...user }, memory) {
  if (action.warning && !(await confirmed(action, memory))) return null;
  try {
    const fields = { ...user, memory_id: memory.id, ...(action.operation === "pin" && { agent_id }) };
    const result = await call(action.operation, fields);
    const pending = result.recallable === false || result.graph === null;
    notify(pending ? "Accepted, but not applied yet. Open the user again in a moment." : action.done);
    return result;
  } catch (error) {
    notify(`Could not ${action.operation}: ${error.message}`, "problem");
    return null;
  }
}

function confirmed(action, memory) {
  byId("confirm-title").textContent = `${action.label} this memory?`;
  byId("confirm-quote").textContent = clipped(memory.text, 280);
  byId("confirm-warning").textContent = action.warning;
  byId("confirm-yes").textContent = action.label;
  return agreed(byId("confirm-dialog")).finally(() => byId("confirm-quote").replaceChildren());
}

let fading;

function notify(text, className = "") {
  Object.assign(byId("notice"), { textContent: text, className });
  clearTimeout(fading);
  fading = setTimeout(() => byId("notice").replaceChildren(), className ? PROBLEM_MS : NOTICE_MS);
}
