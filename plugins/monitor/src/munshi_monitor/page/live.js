// Following the log. The page asks every second whether anything has happened.

import { get } from "./api.js";

const EVERY = 1000;
const WHILE_HIDDEN = 30_000;
const PATIENCE = 2500;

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
  running = running.then(beat);
  return running;
}

async function beat() {
  clearTimeout(timer);
  const stopWatching = watchForFreeze();
  try {
    const pulse = await get("pulse");
    const skyMoved = pulse.sky !== seen.sky;
    if (skyMoved) await listeners.sky();
    if (skyMoved || pulse.log !== seen.log) await listeners.log();
    seen = pulse;
    listeners.state(null);
  } catch (error) {
    listeners.state(error);
  }
  stopWatching();
  timer = setTimeout(refresh, document.hidden ? WHILE_HIDDEN : EVERY);
}

/** A long log makes a beat slow too, so only a daemon that misses a ping counts as frozen. */
function watchForFreeze() {
  let watching = true;
  const ping = () =>
    get("ping", {}, AbortSignal.timeout(PATIENCE)).catch((error) => {
      if (watching) listeners.state(error);
    });
  const pinging = setInterval(ping, PATIENCE);
  return () => {
    watching = false;
    clearInterval(pinging);
  };
}
