// The agent's promises to the user.

import { call } from "../api.js";
import { empty } from "../dom.js";
import { day } from "../words.js";
import { row, section } from "./pieces.js";

const TITLES = { due: "Due", made: "Open", kept: "Kept", broken: "Broken", withdrawn: "Withdrawn" };

/** The operation has no `as_of`, so what happened after that time is taken back here. */
function asItStood(commitments, asOf) {
  const past = (time) => Date.parse(time) <= Date.parse(asOf);
  return commitments
    .filter((each) => past(each.made_at))
    .map((each) =>
      past(each.resolved_at) ? each : { ...each, resolved_at: null, status: past(each.due_at) ? "due" : "made" },
    );
}

export async function commitmentsPanel({ mind, asOf }, { visit }) {
  const { commitments } = await call("commitments", mind);
  const shown = (asOf ? asItStood(commitments, asOf) : commitments).toReversed();
  if (!shown.length) return empty("No commitments", "Promises that the agent makes are listed here.");
  const note = (each) =>
    [["made", each.made_at], ["due", each.due_at], [each.status, each.resolved_at]]
      .filter(([, time]) => time)
      .map(([what, time]) => `${what} ${day(time)}`)
      .join(" · ");
  return Object.entries(TITLES).map(([status, title]) =>
    section(
      title,
      shown.filter((each) => each.status === status).map((each) => row({ ...each, layer: "core" }, note(each), visit)),
    ),
  );
}
