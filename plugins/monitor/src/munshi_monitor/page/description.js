// The rows of a change to beliefs, as the inbox and the dreams both lay them out.

import { h } from "./dom.js";

/** `words` builds the element for a row's text. */
export const rows = (description, words) =>
  h(
    "div.description",
    description.rows.flatMap((row) => [
      row.label && h("span.label.soft", row.label),
      h(`div.${row.label ? "" : "whole"}`, words(row), row.since && h("p.soft.words", row.since)),
    ]),
    description.note && h("p.whole.soft.words", description.note),
  );
