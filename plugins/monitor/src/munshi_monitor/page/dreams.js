// Dreams, with what each changed and a way to take that back.

import { get } from "./api.js";
import { redo, undo } from "./changes.js";
import { rows } from "./description.js";
import { $, empty, fill, h, meta, tag } from "./dom.js";
import { count, moment } from "./format.js";
import * as inspector from "./inspector.js";
import { lookAt, sky } from "./model.js";

const UNFOLDED = 6;

export async function show() {
  const dreams = await get("dreams");
  fill(
    $("dreams"),
    dreams.length
      ? h("div.stack", dreams.map(card))
      : empty(
          "No dreams yet",
          "A dream reads new sessions and distils beliefs from them. It runs when you pause, or when you ask.",
          "munshi dream",
        ),
  );
}

export const hide = () => fill($("dreams"));

function card(dream) {
  const { batch, changes, total, failures, undoneBy } = dream;
  const list = (some) => h("ul.changes", some.map(entry));
  const onclick = () => (undoneBy ? redo(undoneBy) : undo(batch));
  return h(
    "article.card.stack",
    { key: batch },
    h(
      "div.heading",
      h(
        "div",
        h("h2", `${dream.projectName} · ${total ? count(total, "change") : "no changes"}`),
        meta(
          moment(dream.at),
          dream.model ?? (total > 0 && "built-in rules"),
          dream.episodes > 0 && `read ${count(dream.episodes, "turn")}`,
          dream.tokens > 0 && count(dream.tokens, "token"),
          undoneBy && tag("undone"),
          failures.length > 0 && tag("failed"),
        ),
      ),
      total > 0 && h("button", { onclick }, undoneBy ? "Redo" : "Undo"),
    ),
    [...dream.reasoning, ...failures].map((text) => h("blockquote.words", text)),
    total > 0 && list(changes.slice(0, UNFOLDED)),
    total > UNFOLDED &&
      h(
        "details",
        h("summary", `${(total - UNFOLDED).toLocaleString()} more`),
        list(changes.slice(UNFOLDED)),
        total > changes.length &&
          h(
            "p.soft",
            `${count(total - changes.length, "further change is", "further changes are")} not listed.`,
          ),
      ),
  );
}

const entry = (change) => h("li", h("span.soft", change.headline), rows(change, words));

function words({ text, belief, ends }) {
  const classes = `words.${ends ? "ended" : ""}`;
  const star = sky.byId.get(belief);
  return star && lookAt(star)
    ? h(`button.link.${classes}`, { onclick: () => inspector.open(belief) }, text)
    : h(`span.${classes}`, text);
}
