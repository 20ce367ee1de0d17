// The doctor's verdict on whether memory is working, and how quickly it does and at what cost.

import { get, post } from "./api.js";
import { complain } from "./changes.js";
import { chart } from "./chart.js";
import { $, fill, h, meta } from "./dom.js";
import { capital, clock, compact, count, moment } from "./format.js";

const MOST_PROBLEMS = 10;
const WHILE_CHECKING = 1000;
const CHECK_AGAIN = "Checking again also sends your model a request of a few tokens.";

/** The daemon's hints put commands between backticks. */
const withCommands = (text) =>
  text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));

const figure = (name, value, note) =>
  h("div.card", h("h3", name), h("strong", value), h("span.soft.words", note));

let doctor = null; // The latest answer about the checks.
let work = null; // The figures, while the view is in front.
let timer;

export async function show() {
  [work] = await Promise.all([get("health"), doctor ? null : tick()]);
  draw();
}

export function hide() {
  work = null;
  draw();
}

/** A fault need not add to the log, so the checks are asked for by the clock. */
export const tick = async () => take(await get("checks"));

const checkAgain = () => post("checks").then(take).catch(complain);

function take(answer) {
  doctor = answer;
  const faults = answer.faults.length;
  Object.assign($("faults"), {
    hidden: !faults,
    textContent: faults || "",
    title: `${count(faults, "thing")} to mend`,
  });
  clearTimeout(timer);
  if (answer.running) timer = setTimeout(() => tick().catch(complain), WHILE_CHECKING);
  draw();
}

function draw() {
  fill(
    $("health"),
    work &&
      !$("health-view").hidden &&
      h("div.stack", verdict(doctor, work.status.provider), ...figures(work), problems(work.status.problems)),
  );
}

function verdict({ checks, faults, running, at }, provider) {
  const passed = checks.filter((check) => check.ok);
  const [state, title] = faults.length
    ? ["poor", `${count(faults.length, "thing")} to mend`]
    : at
      ? ["good", "Everything works"]
      : ["unknown", "Checking…"];
  return h(
    `div.card.stack.verdict.${state}`,
    h(
      "div.heading",
      h("h2.dot", title),
      h(
        "button",
        { key: "check", onclick: checkAgain, disabled: running },
        running ? "Checking…" : "Check again",
      ),
    ),
    faults.length > 0 && h("ul.stack.faults", faults.map(finding)),
    h(
      "details",
      { key: "passed" },
      h("summary", count(passed.length, "check passes", "checks pass")),
      h("ul.stack", passed.map(finding)),
    ),
    at &&
      meta(
        `The agents and the stored data were last tested at ${clock(at)}.`,
        provider && CHECK_AGAIN,
      ),
  );
}

const finding = ({ name, title, detail, remedy }) =>
  h(
    "li.finding",
    { key: name },
    h("strong.words", title || name),
    h("p.words.detail", withCommands(detail)),
    remedy && h("p.words.remedy", withCommands(remedy)),
  );

function figures({ status, latency, days }) {
  const recorded = days.reduce((sum, day) => sum + day.recorded, 0);
  return [
    !recorded && h("p.soft", "Nothing has been recorded in these 30 days."),
    h(
      "div.figures",
      figure(
        "Recorded",
        recorded.toLocaleString(),
        `${recorded === 1 ? "turn" : "turns"} in the last 30 days`,
      ),
      figure(
        "Recall",
        status.embedder ? "By meaning" : "By keywords",
        status.embedder ? "and by keywords" : "no embedding model is in use",
      ),
      figure(
        "Hook latency",
        latency.median ? `${latency.median} ms` : "–",
        latency.median
          ? `median; 95% within ${latency.slow}\u00a0ms`
          : "no hook has answered yet",
      ),
      figure(
        "Tokens today",
        status.tokens_today.toLocaleString(),
        status.provider
          ? `of ${compact(status.daily_tokens)}, on ${status.provider}`
          : "no provider is chosen",
      ),
    ),
    h(
      "div.charts",
      chart("Recorded", days, [{ name: "turns", colour: "fact", of: (day) => day.recorded }]),
      chart("Prompts", days, [
        { name: "all", colour: "muted", of: (day) => day.answered + day.silent },
        { name: "told something", colour: "rule", of: (day) => day.answered },
      ]),
      chart("Hook latency, ms", days, [
        { name: "95th percentile", colour: "muted", of: (day) => day.slow },
        { name: "median", colour: "decision", of: (day) => day.median },
      ]),
      chart("Spend", days, [{ name: "tokens", colour: "summary", of: (day) => day.tokens }]),
    ),
  ];
}

const problems = (all) =>
  all.length > 0 &&
  h(
    "div.card.stack",
    h("h2", "Latest problems"),
    all
      .slice(-MOST_PROBLEMS)
      .reverse()
      .map(({ at, event, cause, hint }) =>
        h(
          "div",
          { key: at },
          meta(moment(at)),
          h("p.words", withCommands(`${capital(event)}: ${cause}`)),
          h("p.soft.words", withCommands(hint)),
        ),
      ),
  );
