// Bringing the nodes on the page into line with newly built ones, and keeping all that can be kept.

const given = new WeakMap(); // The properties that a view last gave to each element.

const keyOf = (node) => node.dataset?.key;
const keyWithin = (node) => node.querySelector?.("[data-key]")?.dataset.key;
const likeness = (node, trait) => trait && `${node.nodeName} ${trait}`;

/** The ways in which an old node may stand for a new one, the surest first. */
const LIKENESSES = [
  (node) => node,
  (node) => likeness(node, keyOf(node)),
  (node) => !keyOf(node) && likeness(node, keyWithin(node)),
  (node) => !keyOf(node) && likeness(node, node.textContent),
  (node) => !keyOf(node) && likeness(node, `.${node.classList?.[0]}`),
];

/** Set only what the view has changed, so that what a person typed or ticked stays as it is. */
export function setProperties(element, properties) {
  const before = given.get(element) ?? {};
  for (const [name, value] of Object.entries(properties)) {
    if (value !== before[name]) element[name] = value;
  }
  for (const name of Object.keys(before)) {
    if (name.startsWith("on") && !(name in properties)) element[name] = null;
  }
  given.set(element, properties);
}

export function patchChildren(parent, wanted) {
  const standIns = pair([...parent.childNodes], wanted);
  const children = wanted.map((node) => patch(standIns.get(node) ?? node, node));
  const staying = new Set(children);
  for (const node of [...parent.childNodes]) if (!staying.has(node)) node.remove();
  // A node that is moved loses the focus and the selection, so the others move around that one.
  const holding = (held) => [...parent.childNodes].find((node) => node.contains(held));
  const fixed = holding(document.activeElement) ?? holding(getSelection().anchorNode);
  let next = parent.firstChild;
  for (const node of children) {
    if (node === next || node === fixed) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Map each wanted node to the old node that will stand for it, if there is one. */
function pair(olds, wanted) {
  const [standIns, free] = [new Map(), new Set(olds)];
  for (const likenessOf of LIKENESSES) {
    if (!free.size) break;
    const alike = Map.groupBy(free, likenessOf);
    for (const node of wanted) {
      const trait = !standIns.has(node) && likenessOf(node);
      const old = trait && alike.get(trait)?.shift();
      if (!old) continue;
      standIns.set(node, old);
      free.delete(old);
    }
  }
  return standIns;
}

function patch(old, node) {
  if (old === node) return old;
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  setProperties(old, given.get(node) ?? {});
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    const value = node.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style") old.style.cssText = value; // The policy forbids the attribute.
    else old.setAttribute(name, value);
  }
  patchChildren(old, [...node.childNodes]);
  return old;
}
