// Rewording a belief. A draft lasts until it is saved or discarded, whatever is opened meanwhile.
//
// Drafts are held in memory only, since a purge could not reach the browser's storage.

import { change } from "./changes.js";
import { h } from "./dom.js";

/** For each belief, the `text` that was typed and the wording that it began from, `seen`. */
const drafts = new Map();

export const isEditing = (id) => drafts.has(id);
export const hasDraft = (id) => drafts.has(id) && drafts.get(id).text !== drafts.get(id).seen;
export const startEditing = ({ id, text }) => drafts.set(id, { text, seen: text });
export const stopEditing = (id) => drafts.delete(id);

/** `wording` is the belief's present text, or undefined if it is gone. `done` redraws. */
export function editor(id, wording, done) {
  const draft = drafts.get(id);
  const overtaken = wording !== undefined && wording !== draft.seen && !draft.saving;
  const finish = () => {
    stopEditing(id);
    done();
  };
  const save = async () => {
    if (draft.saving) return;
    const { text } = draft;
    draft.saving = true; // Or the page would take our own edit for someone else's.
    const saved = await change(`beliefs/${id}/edit`, { text, seen: wording }, "Saved.");
    draft.saving = false;
    if (saved && draft.text === text) return finish();
    if (saved) draft.seen = text; // More was typed meanwhile, which is still a draft.
    done();
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !overtaken) save();
  };
  const oninput = (event) => (draft.text = event.target.value);
  const verb = overtaken ? "Replace it with mine" : "Save";
  return h(
    "div.stack",
    { key: `editor/${id}` },
    h("textarea", { rows: 5, value: draft.text, ariaLabel: "Wording", oninput, onkeydown }),
    overtaken &&
      h(
        "div.stack.caution",
        { role: "alert" },
        h("p", "This belief was reworded while you were editing. It now says:"),
        h("blockquote.words", { dir: "auto" }, wording),
      ),
    h(
      "div.actions",
      wording !== undefined && h("button.primary", { key: verb, onclick: save }, verb),
      h("button.local", { key: "discard", onclick: finish }, "Discard"),
    ),
  );
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.keys()].some(hasDraft)) event.preventDefault();
});
