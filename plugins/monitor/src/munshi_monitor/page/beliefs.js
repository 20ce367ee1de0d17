// The same beliefs as a plain list, the latest first, from which many can be forgotten at once.

import { change } from "./changes.js";
import { $, dot, empty, fill, h, meta, stepThrough, tag } from "./dom.js";
import { hasDraft } from "./editor.js";
import { capital, count, day } from "./format.js";
import * as inspector from "./inspector.js";
import { keep, kept } from "./kept.js";
import { KINDS, lookAt, matcher, sky, LIVE_STATUSES } from "./model.js";

const PAGE = 100;
const STATUSES = [...LIVE_STATUSES, "superseded", "archived", "forgotten"];

const filters = ["text", "project", "kind", "status"].map((name) => $(`filter-${name}`));
const [text, project, kind, status] = filters;
const option = (value, label = capital(value)) => h("option", { key: value, value }, label);
const ticked = new Set(); // The ids of the selected beliefs.
let most = PAGE;

export function skyChanged() {
  const chosen = kept(project.id);
  fill(
    project,
    option("", "All projects"),
    sky.galaxies.map((galaxy) => option(galaxy.id, galaxy.name)),
  );
  project.value = sky.galaxies.some((galaxy) => galaxy.id === chosen) ? chosen : "";
}

const latestFirst = (a, b) => b.said - a.said || b.looks[0].position - a.looks[0].position;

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
    .sort((a, b) => latestFirst(a.star, b.star));
}

const canForget = ({ look }) => look.status !== "forgotten";

function tick(ids, on) {
  for (const id of ids) on ? ticked.add(id) : ticked.delete(id);
  show();
}

/** Only what the filters let through stays selected, so nothing is forgotten unseen. */
function selection(found) {
  const all = found.filter(canForget).map(({ star }) => star.id);
  const ids = all.filter((id) => ticked.has(id));
  ticked.clear();
  for (const id of ids) ticked.add(id);
  const box = h("input", {
    type: "checkbox",
    ariaLabel: "Select all",
    checked: ids.length === all.length,
    indeterminate: ids.length > 0 && ids.length < all.length,
    onchange: (event) => tick(all, event.target.checked),
  });
  const forget = async () => (await change("beliefs/forget", { ids })) && tick(ids, false);
  const caption = ids.length
    ? `${ids.length.toLocaleString()} of ${all.length.toLocaleString()} selected`
    : `Select all ${all.length.toLocaleString()}`;
  return (
    all.length > 0 && [
      h("label", box, caption),
      ids.length > 0 &&
        h("button.danger", { onclick: forget }, `Forget ${count(ids.length, "belief")}`),
    ]
  );
}

const row = ({ star, look }) =>
  h(
    "li",
    h(
      "label",
      h("input", {
        key: `select/${star.id}`,
        type: "checkbox",
        ariaLabel: `Select: ${look.text}`,
        checked: ticked.has(star.id),
        disabled: !canForget({ look }),
        onchange: (event) => tick([star.id], event.target.checked),
      }),
    ),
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
        day(star.said),
        look.status !== "active" && tag(look.status),
        look.pinned && tag("pinned"),
        hasDraft(star.id) && tag("draft"),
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
  fill($("tally"), `${count(found.length, "belief")}, the latest first.`);
  fill($("selection"), selection(found));
  fill(
    $("beliefs"),
    found.length ? h("ul.rows", found.slice(0, most).map(row)) : nothing,
    found.length > most && h("button.more.local", { onclick: more }, "Show more"),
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
for (const filter of filters) {
  filter.value = kept(filter.id) ?? filter.value;
  filter.addEventListener("input", () => {
    keep(filter.id, filter.value);
    most = PAGE;
    show();
  });
}
stepThrough($("beliefs-view"), "#filter-text, .row");
inspector.onChange(() => $("beliefs-view").hidden || show());
