// What is known of the user.

import { call } from "../api.js";
import { empty } from "../dom.js";
import { day } from "../words.js";
import { row, section } from "./pieces.js";

const MOST_ROWS = 200;
const TITLES = {
  forget_requests: "Asked to be forgotten",
  summary: "In every prompt",
  core: "Core",
  instructions: "Instructions",
  facts: "Facts",
  preferences: "Preferences",
  events: "Events",
  history: "No longer true",
};

const latestFirst = (rows) => rows.toSorted((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp));

export async function profilePanel({ mind, asOf }, { visit }) {
  const profile = await call("profile", { ...mind, as_of: asOf });
  const note = (known) =>
    [known.slot, day(known.timestamp) + (known.valid_until ? ` to ${day(known.valid_until)}` : ""), known.why]
      .filter(Boolean)
      .join(" · ");
  const summarised = new Set(profile.summary.map(({ id }) => id));
  const sections = Object.entries(TITLES).map(([name, title]) => {
    const all = name === "summary" ? profile.summary : latestFirst(profile[name].filter(({ id }) => !summarised.has(id)));
    const heading = all.length > MOST_ROWS ? `${title}: the latest ${MOST_ROWS} of ${all.length}` : title;
    return section(heading, all.slice(0, MOST_ROWS).map((known) => row(known, note(known), visit)));
  });
  return sections.some(Boolean) ? sections : empty("No profile yet", "It fills as the user says lasting things of themselves.");
}
