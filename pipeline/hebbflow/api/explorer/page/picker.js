// Choosing whose memory to open. Listing users needs the admin right, so a name can always be typed.

import { call, newestOnly } from "./api.js";
import { byId, empty, failure, fill, h } from "./dom.js";
import { day } from "./words.js";

const NAME = "hebbflow.mind";
const MOST_LISTED = 1000;
const MOST_SHOWN = 12;

export function startPicker(open) {
  const [user, agent, tenant] = ["user", "agent", "tenant"].map(byId);
  const run = newestOnly();
  let minds = [];

  function choose(mind) {
    [user.value, agent.value, tenant.value] = [mind.user_id, mind.agent_id ?? "", mind.tenant ?? ""];
    sessionStorage.setItem(NAME, JSON.stringify(mind));
    suggestAgents();
    open(mind);
  }

  const agentsOfUser = () => minds.filter((mind) => mind.user_id === user.value).map((mind) => mind.agent_id);
  const suggest = (id, values) => fill(byId(id), [...new Set(values)].map((value) => h("option", { value })));
  const suggestAgents = () => suggest("agents", agentsOfUser());
  const inTenant = (fields) => ({ ...fields, tenant: tenant.value || undefined });

  function show(page) {
    minds = page.users.toSorted((a, b) => Date.parse(b.last_heard) - Date.parse(a.last_heard));
    suggest("users", minds.map((mind) => mind.user_id));
    suggestAgents();
    const choice = ({ user_id, agent_id, last_heard }) =>
      h(
        "button",
        { class: "row", onclick: () => choose(inTenant({ user_id, agent_id })) },
        h("bdi", {}, user_id),
        h("small", {}, h("bdi", {}, agent_id), ` · ${day(last_heard)}`),
      );
    fill(
      byId("choices"),
      minds.slice(0, MOST_SHOWN).map(choice),
      minds.length > MOST_SHOWN && h("p", { class: "empty" }, "For anyone else, type their id above."),
      !minds.length &&
        empty("Nothing is remembered yet", "Send turns to ", h("code", {}, "/v1/turns"), ", or load a file with ",
          h("code", {}, "hebbflow ingest"), "."),
    );
  }

  function excuse(error) {
    show({ users: [] });
    const advice = empty("Type a user’s id above", `Users cannot be listed: ${error.message}.`);
    fill(byId("choices"), error.status === 403 ? advice : failure(error, list));
  }

  const list = () => run(() => call("users", inTenant({ limit: MOST_LISTED })), show, excuse);

  user.addEventListener("input", suggestAgents);
  tenant.addEventListener("change", list);
  byId("picker").addEventListener("submit", (event) => {
    event.preventDefault();
    choose(inTenant({ user_id: user.value, agent_id: agent.value || undefined }));
  });

  const remembered = sessionStorage.getItem(NAME);
  if (remembered) choose(JSON.parse(remembered));
  list();
}
