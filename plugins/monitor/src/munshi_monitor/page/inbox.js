// Proposals, to accept or reject.

import { get } from "./api.js";
import { change } from "./changes.js";
import { rows } from "./description.js";
import { $, empty, fill, h, isPlain, meta, stepThrough } from "./dom.js";
import { count, moment } from "./format.js";

const box = $("proposals");
const cards = () => [...box.querySelectorAll(".proposal")];
let answered = null; // The id of the latest proposal answered here, which an undo brings back.

/** The count in the menu is in sight from every view, so this follows the sky. */
export async function skyChanged() {
  const { proposals, total } = await get("inbox");
  Object.assign($("waiting"), { textContent: total, hidden: !total });
  fill(
    box,
    total
      ? h("div.stack", proposals.map(card))
      : empty(
          "Nothing waits for you",
          "When an agent proposes a rule, or two beliefs conflict, you decide here.",
        ),
    total > proposals.length &&
      h("p.more.soft", `${count(total - proposals.length, "more proposal")} will follow these.`),
  );
}

export const enter = () =>
  (cards().find((each) => each.dataset.key === answered) ?? cards()[0])?.focus();

async function decide({ project, id }, verb) {
  const place = cards().findIndex((each) => each.dataset.key === id);
  if (!(await change(`inbox/${project}/${id}/${verb}`, {}))) return;
  answered = id;
  (cards()[place] ?? cards().at(-1))?.focus();
}

function card(proposal) {
  const { description } = proposal;
  const onkeydown = (event) => {
    const verb = { a: "accept", r: "reject" }[event.key.toLowerCase()];
    if (verb && isPlain(event) && !event.repeat) decide(proposal, verb);
  };
  const isShown = (quote) => description.rows.some((row) => row.text === quote);
  return h(
    "article.card.stack.proposal",
    { key: proposal.id, tabIndex: 0, onkeydown },
    h("div", h("h2", description.headline), meta(proposal.projectName, moment(proposal.at))),
    rows(description, words),
    proposal.quotes.filter((quote) => !isShown(quote)).map((quote) => h("blockquote.words", quote)),
    h("p.soft.words", `It waits because ${proposal.reason}.`),
    h(
      "div.actions",
      h("button.primary", { onclick: () => decide(proposal, "accept") }, "Accept"),
      h("button", { onclick: () => decide(proposal, "reject") }, "Reject"),
    ),
  );
}

/** Words that would end are marked, but not struck out, because they hold until it is accepted. */
const words = ({ text, belief, ends }) =>
  h(belief ? `p.claim.words.${ends ? "going" : ""}` : "p.words", { dir: "auto" }, text);

stepThrough($("inbox-view"), ".proposal");

// No card has the focus when the first one arrives, or after a click beside the cards.
addEventListener("keydown", (event) => {
  const isStep = ["ArrowDown", "ArrowUp", "j", "k"].includes(event.key) && isPlain(event);
  if (!isStep || $("inbox-view").hidden || event.target.closest(".proposal")) return;
  enter();
  event.preventDefault();
});
