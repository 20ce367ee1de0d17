// The same beliefs as a plain list, the latest first.

import { $, dot, empty, fill, h, meta, stepThrough, tag } from "./dom.js";
import { capital, count, day } from "./format.js";
import * as inspector from "./inspector.js";
import { KINDS, lookAt, matcher, sky, LIVE_STATUSES } from "./model.js";

const PAGE = 100;
const STATUSES = [...LIVE_STATUSES, "superseded", "archived", "forgotten"];

const [text, project, kind, status] = ["text", "project", "kind", "status"].map((name) =>
  $(`filter-${name}`),
);
const option = (value, label = capital(value)) => h("option", { value }, label);
let most = PAGE;

export function skyChanged() {
  const chosen = project.value;
  fill(
    project,
    option("", "All projects"),
    sky.galaxies.map((galaxy) => option(galaxy.id, galaxy.name)),
  );
  project.value = sky.galaxies.some((galaxy) => galaxy.id === chosen) ? chosen : "";
}

function filtered() {
  const isMatch = matcher(text.value);
  const hasStatus = (look) =>
    ({ standing: look.standing, pinned: look.pinned, any: true })[status.value] ??
    look.status === status.value;
  return sky.stars
    .map((star) => ({ star, look: lookAt(star) }))
    .filter(
      ({ star, look }) =>
        look &&
        hasStatus(look) &&
        [look.kind, ""].includes(kind.value) &&
        [star.galaxy.id, ""].includes(project.value) &&
        isMatch(star, look),
    )
    .sort((a, b) => b.star.looks[0].at - a.star.looks[0].at);
}

const row = ({ star, look }) =>
  h(
    "li",
    h(
      "button.row",
      {
        key: star.id,
        onclick: () => inspector.open(star.id),
        ariaCurrent: star.id === inspector.shown(),
      },
      h(`span.clipped.${look.standing ? "" : "ended"}`, { dir: "auto" }, look.text),
      meta(
        dot(look.kind, look.kind),
        star.galaxy.name,
        day(star.looks[0].at),
        look.status !== "active" && tag(look.status),
        look.pinned && tag("pinned"),
      ),
    ),
  );

export function show() {
  const found = filtered();
  const more = () => {
    most += PAGE;
    show();
    $("beliefs").querySelectorAll(".row")[most - PAGE]?.focus();
  };
  const nothing = sky.stars.length
    ? empty("Nothing matches", "Try fewer words, or another project, kind or status.")
    : empty(
        "No beliefs yet",
        "They are distilled from your sessions, or you can state one.",
        'munshi remember "Never deploy on Fridays"',
      );
  $("tally").textContent = `${count(found.length, "belief")}, the latest first.`;
  fill(
    $("beliefs"),
    found.length ? h("ul.rows", found.slice(0, most).map(row)) : nothing,
    found.length > most && h("button.more", { onclick: more }, "Show more"),
  );
}

export const hide = () => fill($("beliefs"));

fill(
  kind,
  option("", "All kinds"),
  KINDS.map((each) => option(each)),
);
fill(
  status,
  option("standing", "Current"),
  option("any", "Any status"),
  option("pinned"),
  STATUSES.map((each) => option(each)),
);
for (const filter of [text, project, kind, status]) {
  filter.addEventListener("input", () => {
    most = PAGE;
    show();
  });
}
stepThrough($("beliefs-view"), "input, .row");
inspector.onChange(() => $("beliefs-view").hidden || show());
