// Sessions: the list, its search, and which one is open.

import { get } from "./api.js";
import { complain } from "./changes.js";
import { $, empty, fill, h, meta, stepThrough } from "./dom.js";
import { count, moment } from "./format.js";
import { keep, kept } from "./kept.js";
import { entry } from "./transcript.js";

/** The open session's `key`, and the position in the log from which its entries are shown. */
let chosen = kept("session") ?? {};
let latest = 0; // Only the latest request's answer is drawn.

const keyOf = (session) => `${session.project}/${session.id}`;

function choose(key, start = 0) {
  chosen = { key, start };
  keep("session", chosen);
}

export const show = () => update(false);

export function hide() {
  latest++;
  fill($("session-list"));
  fill($("transcript"));
}

async function update(earlier) {
  const request = ++latest;
  const { sessions, found, total } = await get("sessions", { find: $("find-session").value });
  const open = sessions.find((each) => keyOf(each) === chosen.key) ?? sessions[0];
  const start = open && keyOf(open) === chosen.key ? chosen.start : 0;
  const told =
    open && (await get("session", { project: open.project, session: open.id, start, earlier }));
  if (request !== latest) return;
  // New entries are added below a start that stays put, so nothing moves under the reader.
  if (open) choose(keyOf(open), told.entries[0]?.position);
  $("sessions").hidden = !open;
  fill($("no-sessions"), !open && nothing(total));
  fill(
    $("session-list"),
    h("ul.rows", sessions.map(row)),
    found > sessions.length &&
      h("p.soft", `Search to find the ${count(found - sessions.length, "older session")}.`),
  );
  fill($("transcript"), open && transcript(open, told));
}

const nothing = (total) =>
  total
    ? empty("No session matches", "The search reads titles, projects, agents, branches and ids.")
    : empty(
        "No sessions yet",
        "Connect your agents, and each prompt appears here with what it was told.",
        "munshi install",
      );

const titleOf = ({ id, title, turns }) =>
  title || (!id ? "Outside any session" : turns ? `Session ${id}` : "Nothing was recorded");

const cost = ({ lines, tokens }) => [
  `${count(lines, "line")} told`,
  tokens > 0 && `about ${count(tokens, "token")}`,
];

function row(session) {
  const key = keyOf(session);
  const onclick = () => {
    choose(key);
    show().catch(complain);
  };
  return h(
    "li",
    h(
      "button.row",
      { key, onclick, ariaCurrent: key === chosen.key },
      h("span.clipped", titleOf(session)),
      meta(session.projectName, session.agent, moment(session.at)),
      meta(count(session.turns, "turn"), ...cost(session)),
    ),
  );
}

function transcript(session, { entries, earlier }) {
  const onclick = () => update(true).catch(complain);
  return h(
    "div.stack",
    { key: keyOf(session) },
    h("h2.words", titleOf(session)),
    meta(
      session.id && h("code.words", session.id),
      session.branch && `branch ${session.branch}`,
      session.tokens > 0 && `Munshi added about ${count(session.tokens, "token")} to its context`,
    ),
    earlier > 0 &&
      h("button.more", { key: "earlier", onclick }, `Show earlier (${earlier.toLocaleString()})`),
    entries.map((each) => entry(each, session)),
  );
}

$("find-session").value = kept("find-session") ?? "";
$("find-session").addEventListener("input", ({ target }) => {
  keep("find-session", target.value);
  show().catch(complain);
});
stepThrough($("session-list"), ".row");
