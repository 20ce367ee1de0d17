// Whether the page is up to date. While it is not, it says so, turns grey and takes no action.

import { Silence } from "./api.js";
import { $, fill, h } from "./dom.js";
import { capital, moment } from "./format.js";

/** Buttons act on the memory unless they are of a class that only moves about the page. */
const ACTIONS = "button:not(.row, .link, .local, [aria-disabled])";

let state = "Connecting";
let heard = null; // When the page was last known to be up to date.

export const isLive = () => state === "Live";
export const isLocked = () => state === "Locked";
export const isOutdated = () => Object.hasOwn(EXPLANATIONS, state);

const code = (command) => h("code", command);

const EXPLANATIONS = {
  Offline: () => ["The daemon has stopped. Run ", code("munshi monitor"), " to start it again."],
  "Not answering": () => [
    "The daemon is not answering. If this lasts, run ",
    code("munshi daemon stop"),
    " and then ",
    code("munshi monitor"),
    ".",
  ],
  Failing: (error) => [capital(error.message), " To learn more, run ", code("munshi doctor"), "."],
};

function stateAfter(error) {
  if (!error) return "Live";
  if (error instanceof Silence) return error.frozen ? "Not answering" : "Offline";
  return error.status === 401 ? "Locked" : "Failing";
}

/** Show how the latest attempt to catch up went. `error` is null if it worked. */
export function report(error) {
  state = stateAfter(error);
  if (isLive()) heard = Date.now();
  fill($("connection"), state);
  $("connection").classList.toggle("live", isLive());
  document.body.classList.toggle("outdated", !isLive());
  $("outdated").hidden = !isOutdated();
  fill(
    $("outdated"),
    isOutdated() && [
      h("strong", "This page is out of date. "),
      ...EXPLANATIONS[state](error),
      heard && ` The last update was on ${moment(heard)}.`,
    ],
  );
  if (isOutdated()) disableActions();
  else enableActions();
}

const redrawn = new MutationObserver(disableActions);

/** Unlike `disabled`, the ARIA state leaves the focus where it is. */
function disableActions() {
  for (const button of document.querySelectorAll(ACTIONS)) button.ariaDisabled = true;
  redrawn.observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-disabled"],
  });
}

function enableActions() {
  redrawn.disconnect();
  for (const button of document.querySelectorAll("[aria-disabled]")) button.ariaDisabled = null;
}

addEventListener(
  "click",
  (event) => event.target.closest("[aria-disabled]") && event.stopPropagation(),
  true,
);
