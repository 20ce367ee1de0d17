// Following the log. The page asks every second whether anything has happened.

import { get } from "./api.js";
import { watchingPointer } from "./presses.js";

const EVERY = 1000;
const WHILE_HIDDEN = 30_000;

let listeners, seen, timer;
let running = Promise.resolve();

/** `on.sky` and `on.log` are awaited when their part changes. `on.state` hears of each attempt. */
export function follow(on) {
  listeners = on;
  seen = {};
  document.addEventListener("visibilitychange", refresh);
  return refresh();
}

/** Catch up now. Calls wait their turn, so an old answer never overwrites a newer one. */
export function refresh() {
  running = running.then(() => watchingPointer(beat));
  return running;
}

async function beat() {
  clearTimeout(timer);
  try {
    const pulse = await get("pulse");
    listeners.state(null);
    const skyMoved = pulse.sky !== seen.sky;
    if (skyMoved) await listeners.sky();
    if (skyMoved || pulse.log !== seen.log) await listeners.log();
    seen = pulse;
  } catch (error) {
    listeners.state(error);
  }
  timer = setTimeout(refresh, document.hidden ? WHILE_HIDDEN : EVERY);
}
