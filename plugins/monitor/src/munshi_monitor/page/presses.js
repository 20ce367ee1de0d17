// One gesture makes one change.
//
// A change redraws the page, so the second half of a double click, or a key that is held or hit
// twice, would land on whatever took the first button's place. The page therefore settles for a
// moment, during which buttons ignore the pointer and that key does nothing. Moving the pointer
// or pressing another key shows a new intent, and ends the wait.

const SETTLING = 500;
const STILL = 6; // How far a resting pointer may drift, in pixels.

let pointer = null; // Where it last came to rest.
let latest = null; // The latest press: a key's name, or "click".
let spent = null; // The press that made the latest change, until a new one begins.
let busy = false;
let timer;

const isSettling = () => document.body.classList.contains("settling");

function settle(milliseconds) {
  clearTimeout(timer);
  document.body.classList.toggle("settling", milliseconds > 0);
  if (milliseconds > 0 && milliseconds < Infinity) timer = setTimeout(settle, milliseconds, 0);
}

/** Run `act` and resolve to its result, or to false if another is still running. */
export async function once(act) {
  if (busy) return false;
  [busy, spent] = [true, latest];
  settle(Infinity);
  try {
    return await act();
  } finally {
    busy = false;
    if (isSettling()) settle(SETTLING);
  }
}

/** Run an update, and let the page settle if that slides another button under the pointer. */
export async function watchingPointer(update) {
  const resting = pointer;
  const target = () => resting && document.elementFromPoint(resting.x, resting.y)?.closest("button");
  const before = target();
  await update();
  if (before && pointer === resting && !isSettling() && target() !== before) settle(SETTLING);
}

function notePress(event, press, isRepeat) {
  if (press === spent && isRepeat) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    [latest, spent] = [press, null];
  }
}

function onKey(event) {
  if (event.key !== spent && spent !== null) settle(0);
  notePress(event, event.key, event.repeat || isSettling());
}

function onClick(event) {
  // A click that a key caused has no count.
  if (event.detail) notePress(event, "click", event.detail > 1);
}

function onPointer({ x, y }) {
  if (pointer && Math.hypot(x - pointer.x, y - pointer.y) <= STILL) return;
  pointer = { x, y };
  settle(0);
}

addEventListener("keydown", onKey, true);
addEventListener("click", onClick, true);
addEventListener("pointermove", onPointer, true);
addEventListener("pointerdown", onPointer, true);
