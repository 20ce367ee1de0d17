// One belief in full: its words, evidence and history, with edit, pin and forget.

import { get } from "./api.js";
import { change, undo } from "./changes.js";
import { $, dot, fill, h, meta, tag } from "./dom.js";
import { capital, count, day, moment } from "./format.js";
import { lookAt, sky, LIVE_STATUSES } from "./model.js";

const AUTHORS = { user: "You", agent: "An agent", outside: "Outside text" };
const ROLES = { user: "You", assistant: "The agent", tool: "A tool", note: "A note" };

const box = $("inspector");
const listeners = [];
let current = null; // Its id, where the slider stood, what had the focus, and any draft of an edit.

export const shown = () => current?.id;
export const onChange = (listener) => listeners.push(listener);

/** `look` is how it stood where the slider is, which may not be how it stands now. */
export async function open(id, look) {
  const opener = box.contains(document.activeElement) ? current?.opener : document.activeElement;
  current = { id, position: look?.position, opener, editor: null };
  await refresh();
  box.scrollTop = 0;
  box.focus();
  for (const listener of listeners) listener();
}

export function close() {
  if (!current) return;
  const { opener } = current;
  current = null;
  box.hidden = true;
  fill(box);
  const key = opener?.dataset.key; // The list may have been drawn anew since.
  (key
    ? document.querySelector(`main > :not([hidden]) [data-key="${CSS.escape(key)}"]`)
    : opener
  )?.focus();
  for (const listener of listeners) listener();
}

export async function refresh() {
  const asked = current;
  if (!asked) return;
  const answer = await get(`beliefs/${asked.id}`).catch((error) => error);
  if (asked !== current) return;
  if (answer instanceof Error) fill(box, heading(), then(), h("p.soft", capital(answer.message)));
  else draw(answer);
  box.hidden = false;
}

function heading(...parts) {
  return meta(parts, h("button.close", { key: "close", onclick: close, ariaLabel: "Close" }, "✕"));
}

function draw(account) {
  const { belief } = account;
  const standing = LIVE_STATUSES.includes(belief.status);
  const project = sky.byId.get(belief.id)?.galaxy.name;
  fill(
    box,
    h(
      "div.stack",
      heading(
        dot(belief.kind, belief.kind),
        project,
        tag(belief.status),
        belief.pinned && tag("pinned"),
      ),
      current.editor ??
        [
          h(`p.claim.words.${standing ? "" : "ended"}`, { dir: "auto" }, belief.text),
          belief.rationale && h("p.soft.words", belief.rationale),
          belief.note && h("p.soft.words", capital(belief.note)),
          actions(account, standing),
        ].filter(Boolean),
    ),
    then(),
    facts(account),
    related("Replaced by", [belief.superseded_by]),
    related("Contested by", belief.rivals),
    related("It replaced", account.replaced),
    section("Evidence", evidence(account)),
    section("History", history(account)),
  );
}

const section = (title, content) => h("section.stack", h("h3", title), content);

/** What it was at the slider's position, if it has changed since. */
function then() {
  const star = sky.byId.get(current.id);
  const look = star && current.position && lookAt(star, current.position);
  if (!look || look === lookAt(star) || current.changed) return null;
  return section(`As of ${moment(look.at)}: ${look.status}`, h("blockquote.words", look.text));
}

function act(verb, body, said) {
  current.changed = true;
  return change(`beliefs/${current.id}/${verb}`, body, said);
}

function actions(account, standing) {
  const { pinned, status } = account.belief;
  const pin = () => act("pin", { pinned: !pinned }, pinned ? "Unpinned." : "Pinned.");
  const forget = () => act("forget", {}, "Forgotten.");
  return h(
    "div.actions",
    standing && h("button", { key: "edit", onclick: () => edit(account) }, "Edit"),
    standing && h("button", { key: "pin", onclick: pin }, pinned ? "Unpin" : "Pin"),
    status !== "forgotten" && h("button.danger", { key: "forget", onclick: forget }, "Forget"),
  );
}

/** The editor is kept as an element, so that an event arriving meanwhile does not lose a draft. */
function edit(account) {
  const editing = current;
  const field = h("textarea", {
    key: "wording",
    rows: 5,
    value: account.belief.text,
    ariaLabel: "Wording",
  });
  const finish = async () => {
    editing.editor = null;
    await refresh();
    box.focus();
  };
  const save = async () => (await act("edit", { text: field.value }, "Saved.")) && finish();
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
    if (event.key === "Escape") {
      event.stopPropagation();
      finish();
    }
  });
  editing.editor = h(
    "div.stack",
    field,
    h(
      "div.actions",
      h("button.primary", { onclick: save }, "Save"),
      h("button", { onclick: finish }, "Cancel"),
    ),
  );
  draw(account);
  field.focus();
}

function facts({ belief, served, lastServed }) {
  const rows = {
    "Said by": `${AUTHORS[belief.author]}, on ${day(belief.at)}`,
    Confidence: `${Math.round(belief.confidence * 100)}%`,
    Served: served ? `${count(served, "time")}, last on ${day(lastServed.at)}` : "Never",
    Files: belief.files.join(", "),
    Tags: belief.tags.join(", "),
    Id: h("code", belief.id),
  };
  return h(
    "dl",
    Object.entries(rows).flatMap(([name, value]) => (value ? [h("dt", name), h("dd", value)] : [])),
  );
}

function related(title, ids) {
  const looks = ids
    .map((id) => [id, sky.byId.has(id) && lookAt(sky.byId.get(id))])
    .filter(([, look]) => look);
  const link = ([id, look]) =>
    h("button.link.words", { key: id, onclick: () => open(id) }, look.text);
  return looks.length > 0 && section(title, looks.map(link));
}

function evidence({ belief, sources }) {
  if (!belief.evidence.length) return h("p.soft", "It was stated directly, and quotes no session.");
  return belief.evidence.map(({ episode, quote }) => {
    const source = sources[episode];
    return h(
      "blockquote",
      h("p.words", { dir: "auto" }, quote || source?.text),
      source && meta(ROLES[source.role], source.agent, moment(source.at)),
    );
  });
}

/** A batch may hold a whole dream or import, so only a change to this belief alone offers an undo. */
function history({ history: steps }) {
  const last = steps.findLast((step) => !step.undone);
  return h(
    "ol.stack",
    steps
      .toReversed()
      .map((step) =>
        h(
          "li.heading",
          h(
            "div",
            h(`p.words.${step.undone ? "ended" : ""}`, capital(step.what)),
            meta(moment(step.at), step.undone && "undone"),
          ),
          step === last &&
            step.alone &&
            h("button", { key: "undo", onclick: () => undo(step.batch) }, "Undo"),
        ),
      ),
  );
}
