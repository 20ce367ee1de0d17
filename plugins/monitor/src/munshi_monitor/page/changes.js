// Making a change, saying what came of it, and offering to take it back.

import { post, Silence } from "./api.js";
import { isOutdated } from "./connection.js";
import { $, fill, h } from "./dom.js";
import { capital } from "./format.js";
import { refresh } from "./live.js";
import { once } from "./presses.js";

const SHOWN_FOR = 10_000;
const undoListeners = [];
let timer;

export function notify(text, { failed = false, action } = {}) {
  const box = $("notice");
  fill(box, h("span.words", text), action);
  box.classList.toggle("failed", failed);
  box.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_FOR);
}

/** A notice stays while it is being used. Once it goes its words go too, as they may be purged. */
function dismiss() {
  const box = $("notice");
  if (box.matches(":hover, :focus-within")) {
    timer = setTimeout(dismiss, SHOWN_FOR);
  } else {
    box.hidden = true;
    fill(box);
  }
}

/** Show an error, unless the banner of a page that is out of date explains it already. */
export function complain(error) {
  if (error instanceof Silence && isOutdated()) return;
  notify(capital(error.message), { failed: true });
}

/**
 * Make a change, unless another is under way. Resolves to whether it was made, once the page shows
 * the result. The notice has the answer's `said` if there is one, and otherwise the caller's.
 */
export const change = (path, body, said, reverse = "Undo") =>
  once(async () => {
    if (isOutdated()) {
      notify("Nothing can be changed while this page is out of date.", { failed: true });
      return false;
    }
    try {
      const answer = await post(path, body);
      const { batch } = answer;
      await refresh();
      const onclick = () => (reverse === "Undo" ? undo(batch) : redo(batch));
      notify(batch ? (answer.said ?? said) : "Nothing changed.", {
        action: batch && h("button", { key: batch, onclick }, reverse),
      });
      return true;
    } catch (error) {
      const unsure = "The daemon did not answer, so the change may not have been made.";
      notify(error instanceof Silence ? unsure : capital(error.message), { failed: true });
      return false;
    }
  });

export const onUndone = (listener) => undoListeners.push(listener);

async function takeBack(batch, redo) {
  const done = await change(`undo/${batch}`, { redo }, "", redo ? "Undo" : "Redo");
  if (done) for (const listener of undoListeners) listener();
  return done;
}

export const undo = (batch) => takeBack(batch, false);

/** A redo is the undoing of an undo. */
export const redo = (undoing) => takeBack(undoing, true);
