// The entries of a session: each turn, and between the turns what the agent was told and why.

import { change, undo } from "./changes.js";
import { h, meta } from "./dom.js";
import { clock, count } from "./format.js";
import * as inspector from "./inspector.js";

const SPEAKERS = { user: "You", assistant: "Agent", tool: "Tool", note: "Note" };
const OCCASIONS = {
  briefing: "Briefed with",
  prompt: "Told",
  failure: "After a failure, told",
  action: "At a tool call, told",
};
const VERDICTS = { floor: "not relevant enough", budget: "over the budget" };
const LATE = "This was sent after the hook's deadline, so the agent may not have received it.";
const INEXACT =
  "This is not word for word. Part of it was purged or masked since, or its wording was not kept.";

export const entry = (each, session) => (each.role ? turn(each) : telling(each, session));

const turn = ({ position, role, at, text, cut }) =>
  h(
    `div.turn.${role}`,
    { key: `turn/${position}` },
    meta(SPEAKERS[role], clock(at)),
    h("p.words", { dir: "auto" }, cut ? `${text}…` : text),
  );

function telling(told, session) {
  const { block, rejected } = told;
  const what = told.lines ? count(told.lines, "line") : block.length ? "a reminder" : "nothing";
  const frame = (line) => line && h("p.frame.words.given", line.text);
  return h(
    `div.card.stack.telling.${block.length ? "" : "silent"}`,
    { key: `told/${told.position}` },
    meta(
      h("h2", `${OCCASIONS[told.occasion]} ${what}`),
      told.audience !== session.id &&
        `to the subagent ${told.audience.slice(session.id.length + 1)}`,
      told.tokens > 0 && `about ${count(told.tokens, "token")}`,
      told.milliseconds > 0 && `${told.milliseconds} ms`,
    ),
    told.late && h("p.about.warning", LATE),
    !told.exact && h("p.about.warning", INEXACT),
    frame(block[0]),
    block.length > 0 &&
      h(
        "ul.stack",
        block.slice(1, -1).map((line) => (line.id ? served(line, session) : own(line))),
      ),
    frame(block.at(-1)),
    rejected.length > 0 &&
      h(
        "details",
        h("summary", `${rejected.length} considered and left out`),
        h(
          "ul.stack",
          rejected.map((line) => h("li", words(line, "", line.text), scores(line))),
        ),
      ),
  );
}

/** A heading or a reminder, in Munshi's own words. */
const own = ({ text }) => h("li.own.words.given", text);

function served(line, session) {
  const [, about, rest] = line.text.match(/^(- \[.*?\] |)(.*)$/s);
  const tone = about.startsWith("- [warning") ? "warning" : "";
  return h(
    "li.line",
    words(line, "given", h(`span.about.${tone}`, about), rest),
    scores(line),
    feedback(line, session),
  );
}

const words = ({ id, isBelief }, style, ...text) =>
  isBelief
    ? h(`button.link.words.${style}`, { onclick: () => inspector.open(id) }, ...text)
    : h(`p.words.${style}`, ...text);

function scores({ score, parts, verdict, marked }) {
  const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;
  const stages = Object.entries(parts).sort((a, b) => b[1] - a[1]);
  return meta(
    marked && h("span.tag.stale", "marked as not helpful"),
    verdict !== "served" && h("span.tag.stale", VERDICTS[verdict] ?? verdict),
    stages.length > 0 && `Score ${score.toFixed(2)}`,
    stages.map(([stage, part]) => h("span.tag", `${stage} ${signed(part)}`)),
  );
}

function feedback({ id, markable, marked }, { project }) {
  const [label, onclick] = marked
    ? ["Tell again", () => undo(marked)]
    : ["Not helpful", () => change(`unhelpful/${id}`, { project })];
  return markable && h("button.feedback", { key: `${label}/${id}`, onclick }, label);
}
