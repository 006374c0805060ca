// The API key: asked for when the server wants one, and kept in sessionStorage alone.

import { agreed, byId } from "./dom.js";

const NAME = "hebbflow.key";
let asking = null;

export const currentKey = () => sessionStorage.getItem(NAME);

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= ask().finally(() => (asking = null));
  return asking;
}

async function ask() {
  byId("key-refused").hidden = currentKey() === null;
  sessionStorage.removeItem(NAME);
  const given = await agreed(byId("key-dialog"));
  if (given) sessionStorage.setItem(NAME, byId("key").value.trim());
  byId("key").value = "";
  byId("sign-out").hidden = !given;
  return given;
}

byId("sign-out").hidden = currentKey() === null;
byId("sign-out").addEventListener("click", () => {
  sessionStorage.clear();
  location.reload();
});
