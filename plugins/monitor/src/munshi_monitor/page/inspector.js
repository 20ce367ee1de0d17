// One belief in full: its words, evidence and history, with edit, pin and forget.

import { get } from "./api.js";
import { change, notify } from "./changes.js";
import { $, dot, fill, h, meta, tag } from "./dom.js";
import { editor, hasDraft, isEditing, startEditing, stopEditing } from "./editor.js";
import { capital, moment } from "./format.js";
import { keep, kept } from "./kept.js";
import { lookAt, sky, LIVE_STATUSES } from "./model.js";
import { evidence, facts, history } from "./provenance.js";

const box = $("inspector");
const listeners = [];
let current = null; // Its `id`, the `opener` that had the focus, and its `account` or an `error`.
let position = Infinity; // Where in the log the slider stands.

export const shown = () => current?.id;
export const onChange = (listener) => listeners.push(listener);

function announce() {
  keep("belief", shown() ?? null);
  for (const listener of listeners) listener();
}

export async function open(id) {
  const opener = box.contains(document.activeElement) ? current?.opener : document.activeElement;
  if (id !== shown()) leave();
  const opened = (current = { id, opener });
  await refresh();
  if (opened !== current) return;
  box.scrollTop = 0;
  (box.querySelector("textarea") ?? box).focus();
  announce();
}

/** Open the belief that was open before a reload. */
export const reopen = () => !current && sky.byId.has(kept("belief")) && open(kept("belief"));

export function close() {
  if (!current) return;
  const { opener } = current;
  leave();
  current = null;
  box.hidden = true;
  fill(box);
  opener?.focus();
  announce();
}

/** Say that the draft of the belief on show is kept, or end its edit if nothing was typed. */
function leave() {
  const id = shown();
  if (!hasDraft(id)) return stopEditing(id);
  const action = h("button.local", { key: `draft/${id}`, onclick: () => open(id) }, "Return to it");
  notify("Your edit is not saved yet. It is kept as a draft.", { action });
}

export async function refresh() {
  const asked = current;
  if (!asked) return;
  const answer = await get(`beliefs/${asked.id}`).catch((error) => error);
  if (asked !== current) return;
  if (!(answer instanceof Error)) current.account = answer;
  else if (answer.status === 404 || !current.account) {
    Object.assign(current, { account: null, error: answer });
  }
  draw();
}

/** Follow the slider, which at Infinity shows the present. */
export function showAsOf(wanted) {
  if (position === wanted) return;
  position = wanted;
  draw();
}

function draw() {
  if (!current?.account && !current?.error) return;
  fill(box, current.account ? whole(current.account) : missing(current.error));
  box.hidden = false;
}

const section = (title, content) => h("section.stack", { key: title }, h("h3", title), content);

function heading(...parts) {
  const properties = { key: "close", onclick: close, ariaLabel: "Close" };
  return meta(parts, h("button.close.local", properties, "✕"));
}

const marks = ({ kind, status, pinned }) => [dot(kind, kind), tag(status), pinned && tag("pinned")];

const missing = (error) => [
  heading(),
  past(),
  h("p.soft", capital(error.message)),
  isEditing(current.id) && editor(current.id, undefined, edited),
];

function whole(account) {
  const { belief } = account;
  const then = past();
  return [
    heading(sky.byId.get(belief.id)?.galaxy.name, ...(then ? [] : marks(belief))),
    then,
    h(
      "div.stack",
      { key: belief.id }, // So that a button in focus never comes to act on another belief.
      then && [h("h3", "Now"), meta(marks(belief))],
      isEditing(belief.id) ? editor(belief.id, belief.text, edited) : wording(belief),
    ),
    facts(account),
    related("Replaced by", [belief.superseded_by]),
    related("Contested by", belief.rivals),
    related("It replaced", account.replaced),
    section("Evidence", evidence(account)),
    section("History", history(account)),
  ];
}

/** How it stood at the slider's position, if it has changed since. */
function past() {
  const star = sky.byId.get(current.id);
  const look = star && lookAt(star, position);
  if (!star || look === lookAt(star)) return null;
  const notch = sky.moments.findLast((each) => each.position <= position);
  return h(
    "section.stack.caution",
    { key: "past" },
    h("h3", notch ? `As of ${moment(notch.recorded)}` : "At the beginning"),
    look
      ? [meta(marks(look)), h("p.words", { dir: "auto" }, look.text)]
      : h("p.soft", "This belief was not in the memory then."),
  );
}

function wording(belief) {
  const { id, pinned, status } = belief;
  const standing = LIVE_STATUSES.includes(status);
  const pin = () => change(`beliefs/${id}/pin`, { pinned: !pinned });
  const forget = () => change(`beliefs/${id}/forget`, {});
  const edit = () => {
    startEditing(belief);
    edited();
  };
  return [
    h(`p.claim.words.${standing ? "" : "ended"}`, { dir: "auto" }, belief.text),
    belief.rationale && h("p.soft.words", belief.rationale),
    belief.note && h("p.soft.words", capital(belief.note)),
    h(
      "div.actions",
      standing && h("button", { key: "edit", onclick: edit }, "Edit"),
      standing && h("button", { key: "pin", onclick: pin }, pinned ? "Unpin" : "Pin"),
      status !== "forgotten" && h("button.danger", { key: "forget", onclick: forget }, "Forget"),
    ),
  ];
}

/** Show that an edit has begun or ended. */
function edited() {
  draw();
  (box.querySelector("textarea") ?? box).focus();
  announce();
}

function related(title, ids) {
  const looks = ids
    .map((id) => [id, sky.byId.has(id) && lookAt(sky.byId.get(id))])
    .filter(([, look]) => look);
  const link = ([id, look]) =>
    h("button.link.words", { key: id, onclick: () => open(id) }, look.text);
  return looks.length > 0 && section(title, looks.map(link));
}
