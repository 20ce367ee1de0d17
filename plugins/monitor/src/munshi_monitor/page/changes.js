// Making a change, saying what came of it, and offering to take it back.

import { post } from "./api.js";
import { $, fill, h } from "./dom.js";
import { capital } from "./format.js";
import { refresh } from "./live.js";
import { once } from "./presses.js";

const SHOWN_FOR = 10_000;
const undoListeners = [];
let timer;

function notify(text, { failed = false, action } = {}) {
  const box = $("notice");
  fill(box, h("span.words", text), action);
  box.classList.toggle("failed", failed);
  box.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (box.hidden = true), SHOWN_FOR);
}

export const complain = (error) =>
  notify(
    error.status ? capital(error.message) : "The daemon does not answer. Run munshi monitor again.",
    { failed: true },
  );

/**
 * Make a change, unless another is under way. Resolves to whether it was made, once the page shows
 * the result. The notice has the answer's `said` if there is one, and otherwise the caller's.
 */
export const change = (path, body, said, reverse = "Undo") =>
  once(async () => {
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
      complain(error);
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
