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
let clicked = null; // The button that the latest single click landed on.
let busy = false;
let timer;

const isSettling = () => document.body.classList.contains("settling");

const buttonAt = ({ x, y }) => document.elementFromPoint(x, y)?.closest("button");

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

/** Redraw, and let the page settle if that slides another button under the pointer. */
export function watchingPointer(redraw) {
  const before = pointer && !isSettling() && buttonAt(pointer);
  redraw();
  if (before && buttonAt(pointer) !== before) settle(SETTLING);
}

function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

function onKey(event) {
  if (event.key === spent && (event.repeat || isSettling())) return ignore(event);
  if (spent) settle(0);
  [latest, spent] = [event.key, null];
}

function onClick(event) {
  if (!event.detail) return; // A key caused this click, and has been dealt with.
  const button = event.target.closest("button");
  if (event.detail === 1) [latest, spent, clicked] = ["click", null, button];
  else if (button && (spent || button !== clicked)) ignore(event);
}

/** The second press of a double click must not take the focus, or select a word, either. */
function onMouseDown(event) {
  if (event.detail > 1 && spent) event.preventDefault();
}

function onPointer({ x, y }) {
  if (pointer && Math.hypot(x - pointer.x, y - pointer.y) <= STILL) return;
  pointer = { x, y };
  settle(0);
}

addEventListener("keydown", onKey, true);
addEventListener("click", onClick, true);
addEventListener("mousedown", onMouseDown, true);
addEventListener("pointermove", onPointer, true);
addEventListener("pointerdown", onPointer, true);
