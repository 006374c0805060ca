// What is known of the user.

import { call } from "../api.js";
import { empty } from "../dom.js";
import { day } from "../words.js";
import { row, section } from "./pieces.js";

const MOST_ROWS = 200;
const TITLES = {
  core: "Core",
  instructions: "Instructions",
  facts: "Facts",
  preferences: "Preferences",
  events: "Events",
  history: "No longer true",
};

export async function profilePanel({ mind, asOf }, { visit }) {
  const profile = await call("profile", { ...mind, as_of: asOf });
  const note = (known) =>
    [known.slot, day(known.timestamp) + (known.valid_until ? ` to ${day(known.valid_until)}` : "")]
      .filter(Boolean)
      .join(" · ");
  const sections = Object.entries(TITLES).map(([name, title]) => {
    const all = profile[name].toSorted((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp));
    const heading = all.length > MOST_ROWS ? `${title}: the latest ${MOST_ROWS} of ${all.length}` : title;
    return section(heading, all.slice(0, MOST_ROWS).map((known) => row(known, note(known), visit)));
  });
  return sections.some(Boolean) ? sections : empty("No profile yet", "Sleep draws it from what the user has said.");
}
