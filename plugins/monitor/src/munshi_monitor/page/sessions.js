// Sessions: each turn, and between the turns what the agent was told and why.

import { get } from "./api.js";
import { complain } from "./changes.js";
import { $, empty, fill, h, meta, stepThrough } from "./dom.js";
import { clock, count, moment } from "./format.js";
import * as inspector from "./inspector.js";

const PAGE = 60;
const UNFOLDED = 5;
const SPEAKERS = { user: "You", assistant: "Agent", tool: "Tool", note: "Note" };
const OCCASIONS = {
  briefing: "Briefed with",
  prompt: "Told",
  failure: "After a failure, told",
  action: "At a tool call, told",
};
const VERDICTS = { floor: "not relevant enough", budget: "over the budget" };

let chosen = null;
let most = PAGE;

const keyOf = (session) => `${session.project}/${session.id}`;

export async function show() {
  const sessions = await get("sessions");
  chosen = sessions.find((each) => chosen && keyOf(each) === keyOf(chosen)) ?? sessions[0];
  $("sessions").hidden = !chosen;
  fill(
    $("no-sessions"),
    !chosen &&
      empty(
        "No sessions yet",
        "Connect your agents, and each prompt appears here with what it was told.",
        "munshi install",
      ),
  );
  fill($("session-list"), h("ul.rows", sessions.map(row)));
  if (chosen) await showTranscript(chosen);
  else fill($("transcript"));
}

export function hide() {
  fill($("session-list"));
  fill($("transcript"));
}

function row(session) {
  const onclick = () => {
    [chosen, most] = [session, PAGE];
    show().catch(complain);
  };
  return h(
    "li",
    h(
      "button.row",
      { key: keyOf(session), onclick, ariaCurrent: session === chosen },
      h(
        "span.clipped",
        [session.projectName, session.id ? session.agent : "outside any session"]
          .filter(Boolean)
          .join(" · "),
      ),
      session.title && h("span.clipped", session.title),
      meta(moment(session.at)),
      meta(count(session.turns, "turn"), `${count(session.lines, "line")} told`),
    ),
  );
}

async function showTranscript(session) {
  const { entries, earlier } = await get("session", {
    project: session.project,
    session: session.id,
    most,
  });
  if (session !== chosen) return;
  const onclick = () => {
    most += PAGE;
    showTranscript(chosen).catch(complain);
  };
  fill(
    $("transcript"),
    h(
      "div.stack",
      session.id && meta("Session", h("code.words", session.id)),
      earlier > 0 &&
        h("button.more", { key: "earlier", onclick }, `Show earlier (${earlier.toLocaleString()})`),
      entries.map((entry) => (entry.role ? turn(entry) : telling(entry, session))),
    ),
  );
}

const turn = ({ role, at, text, cut }) =>
  h(
    `div.turn.${role}`,
    meta(SPEAKERS[role], clock(at)),
    h("p.words", { dir: "auto" }, cut ? `${text}…` : text),
  );

function telling(told, session) {
  const { served, rejected } = told;
  return h(
    `div.card.stack.telling.${served.length ? "" : "silent"}`,
    meta(
      h(
        "h2",
        `${OCCASIONS[told.occasion]} ${served.length ? count(served.length, "line") : "nothing"}`,
      ),
      told.audience !== session.id &&
        `to the subagent ${told.audience.slice(session.id.length + 1)}`,
      told.characters > 0 && count(told.characters, "character"),
      told.milliseconds > 0 && `${told.milliseconds} ms`,
    ),
    served.length > 0 && h("ul.stack", served.slice(0, UNFOLDED).map(line)),
    folded(`${told.batch}/rest`, "more", served.slice(UNFOLDED)),
    folded(`${told.batch}/rejected`, "considered and left out", rejected),
  );
}

const folded = (key, caption, lines) =>
  lines.length > 0 &&
  h(
    "details",
    { key },
    h("summary", { key: `${key}/summary` }, `${lines.length} ${caption}`),
    h("ul.stack", lines.map(line)),
  );

function line({ text, belief, score, parts, verdict, excerpt }) {
  const words = text || "(purged)";
  const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;
  const stages = Object.entries(parts).sort((a, b) => b[1] - a[1]);
  return h(
    "li",
    belief && text
      ? h("button.link.words", { onclick: () => inspector.open(belief) }, words)
      : h("p.words", words),
    meta(
      verdict !== "served" && h("span.tag.stale", VERDICTS[verdict] ?? verdict),
      excerpt && h("span.tag", "only its start was quoted"),
      stages.length > 0 && `Score ${score.toFixed(2)}`,
      stages.map(([stage, part]) => h("span.tag", `${stage} ${signed(part)}`)),
    ),
  );
}

stepThrough($("session-list"), ".row");
