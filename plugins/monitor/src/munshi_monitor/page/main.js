// Which view is in front, and keeping it up with the log.
//
// A view may export `skyChanged`, called whenever beliefs change; `show`, called on coming to the
// front and at each event while there; `enter`, to take the focus; `hide`, to let go of text that
// a purge may remove while the view is out of sight; and `tick`, called at the start and about
// every ten seconds, whichever view is in front.

import { get, signIn } from "./api.js";
import * as beliefs from "./beliefs.js";
import { complain, onUndone } from "./changes.js";
import * as connection from "./connection.js";
import { $, isPlain, isTyping } from "./dom.js";
import * as dreams from "./dreams.js";
import * as health from "./health.js";
import * as inbox from "./inbox.js";
import * as inspector from "./inspector.js";
import { follow } from "./live.js";
import { load, sky } from "./model.js";
import * as sessions from "./sessions.js";
import * as universe from "./universe.js";

const VIEWS = new Map(Object.entries({ universe, beliefs, inbox, sessions, dreams, health }));
const TICK = 10_000;
let locked = false;

const front = () => (VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "universe");

function arrange() {
  for (const [name, view] of VIEWS) {
    const shown = name === front() && !locked;
    $(`${name}-view`).hidden = !shown;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = shown;
    if (!shown) view.hide?.();
  }
  $("locked").hidden = !locked;
}

async function navigate() {
  await signIn(); // A new ticket may be pasted into a tab that is open already.
  inspector.close();
  arrange();
  if (locked) return;
  document.querySelector("main").scrollTop = 0;
  await VIEWS.get(front()).show?.();
  VIEWS.get(front()).enter?.();
}

async function skyChanged() {
  load(await get("sky", { since: sky.edition }));
  for (const view of VIEWS.values()) await view.skyChanged?.();
}

const logChanged = () => Promise.all([VIEWS.get(front()).show?.(), inspector.refresh()]);

/** Offer the focus to the front view, unless the person has put it somewhere. */
function placeFocus() {
  if (document.activeElement !== document.body) return;
  if (inspector.shown()) $("inspector").focus();
  else VIEWS.get(front()).enter?.();
}

async function tick() {
  if (connection.isLive() && !document.hidden) {
    await Promise.all([...VIEWS.values()].map((view) => view.tick?.())).catch(complain);
  }
  setTimeout(tick, TICK);
}

function showConnection(error) {
  connection.report(error);
  if (locked !== connection.isLocked()) {
    locked = !locked;
    navigate().catch(complain);
  }
}

addEventListener("hashchange", () => navigate().catch(complain));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") inspector.close();
  if (event.key === "/" && isPlain(event) && !isTyping(event)) {
    document.querySelector("main > :not([hidden]) input[type=search]")?.focus();
    event.preventDefault();
  }
});

await signIn().catch(complain);
arrange();
onUndone(placeFocus);
await follow({ sky: skyChanged, log: logChanged, state: showConnection });
await inspector.reopen();
placeFocus();
tick();
