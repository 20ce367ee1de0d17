// Where a belief came from: who said it and where, its evidence, and its history.

import { undo } from "./changes.js";
import { h, meta } from "./dom.js";
import { capital, count, day, moment } from "./format.js";

const AUTHORS = { user: "You", agent: "An agent", outside: "Outside text" };
const ROLES = { user: "You", assistant: "The agent", tool: "A tool", note: "A note" };

/** The session and branch are those of the first evidence, which is where it was first said. */
export function facts({ belief, sources, served, lastServed }) {
  const { agent, session, branch, worktree } = sources[belief.evidence[0]?.episode] ?? {};
  const author = belief.teammate ? `${belief.teammate}, a teammate` : AUTHORS[belief.author];
  const rows = {
    "Said by": `${author}, on ${day(belief.at)}`,
    Agent: agent,
    Session: session && h("code", session),
    Branch: branch,
    Worktree: worktree,
    "Only about": belief.when.join(", "),
    "Not about": belief.unless.join(", "),
    Confidence: `${Math.round(belief.confidence * 100)}%`,
    Served: served ? `${count(served, "time")}, last on ${day(lastServed.at)}` : "Never",
    Files: belief.files.join(", "),
    Tags: belief.tags.join(", "),
    Id: h("code", belief.id),
  };
  return h(
    "dl",
    Object.entries(rows).flatMap(([name, value]) =>
      value ? [h("dt", name), h("dd", { key: name }, value)] : [],
    ),
  );
}

export function evidence({ belief, sources }) {
  if (!belief.evidence.length) return h("p.soft", "It was stated directly, and quotes no session.");
  return belief.evidence.map(({ episode, quote }) => {
    const source = sources[episode];
    return h(
      "blockquote",
      h("p.words", { dir: "auto" }, quote || source?.text),
      source &&
        meta(
          source.speaker ?? ROLES[source.role],
          source.agent,
          source.session && h("span.words", `session ${source.session}`),
          source.branch && h("span.words", `branch ${source.branch}`),
          moment(source.at),
        ),
    );
  });
}

/**
 * A batch may hold a whole dream or import, so only a change to this belief alone offers an undo.
 * The button's key is its batch, so the focus does not pass on to the undo of an earlier step.
 */
export function history({ history: steps }) {
  const last = steps.findLast((step) => !step.undone);
  const item = (step) =>
    h(
      "li.heading",
      h(
        "div",
        h(`p.words.${step.undone ? "ended" : ""}`, capital(step.what)),
        meta(moment(step.at), step.undone && "undone"),
      ),
      step === last &&
        step.alone &&
        h("button", { key: step.batch, onclick: () => undo(step.batch) }, "Undo"),
    );
  return h("ol.stack", steps.toReversed().map(item));
}
