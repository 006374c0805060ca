// Calls to /v1. The address is relative, so the page also works behind a proxy's path prefix.

import { askForKey, currentKey } from "./key.js";

const MOST_WAITS = 3;
const DEADLINE_MS = 60_000;

export async function call(operation, fields) {
  for (let waits = 0; ; ) {
    const key = currentKey();
    const response = await post(operation, fields, key);
    if (response.status === 401) {
      const replaced = currentKey() !== null && currentKey() !== key;
      if (!replaced && !(await askForKey())) throw refusal("This server needs an API key.", 401);
    } else if (response.status === 429 && waits++ < MOST_WAITS) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    } else {
      const body = await response.json().catch(() => null);
      if (response.ok && body) return body;
      throw refusal(body?.error ?? `The server answered with status ${response.status}.`, response.status);
    }
  }
}

async function post(operation, fields, key) {
  try {
    return await fetch(`v1/${operation}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
      body: JSON.stringify(fields),
      signal: AbortSignal.timeout(DEADLINE_MS),
    });
  } catch {
    throw refusal("The server did not answer. Is hebbflow serve still running?");
  }
}

const refusal = (message, status) => Object.assign(new Error(message), { status });

/** Runs one job after another, and hears only from the newest, so a slow answer never covers a later one. */
export function newestOnly() {
  let newest = 0;
  return async (job, succeed, fail) => {
    const mine = ++newest;
    let result;
    try {
      result = await job();
    } catch (error) {
      if (mine === newest) fail(error);
      return;
    }
    if (mine === newest) succeed(result);
  };
}
