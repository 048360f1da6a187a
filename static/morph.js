// Makes an element like its fresh copy by changing only what differs, so that focus, typed text and open folds stay.
"use strict";

// The reader sets these, by opening a fold or a row.
const READERS_ATTRIBUTES = ["open", "aria-expanded"];

// Nodes with one key stand for the same thing.
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const target = node.getAttribute("action") ?? (node.matches("li") ? node.querySelector("a")?.getAttribute("href") : null);
  return `${node.nodeName} ${node.id || (node.dataset.key ?? target ?? node.getAttribute("name") ?? node.classList[0])}`;
}

// A form that is being filled in stays as it was read. If it has gone stale, the server refuses it and says why.
function isBeingFilledIn(node) {
  const fields = node.querySelectorAll?.("textarea, input:not([type])") ?? [];
  return [...fields].some((field) => field.form?.method === "post" && field.value);
}

// `page.js` looks after the details of rows.
function isLeftAlone(node) {
  return node.matches?.("tr.detail, [data-kept]");
}

function morphText(old, fresh) {
  // A log grows at its end, and appending keeps a selection in it.
  if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
  else old.data = fresh.data;
}

function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const unmatched = new Map();
  for (const child of [...old.childNodes].filter((child) => !isLeftAlone(child))) {
    const key = keyOf(child);
    if (unmatched.has(key)) unmatched.get(key).push(child);
    else unmatched.set(key, [child]);
  }
  const keptKeys = new Set([...old.children].filter((child) => child.matches("[data-kept]")).map(keyOf));
  const pairs = [...fresh.childNodes].filter((child) => !isLeftAlone(child) && !keptKeys.has(keyOf(child))).map((child) => [unmatched.get(keyOf(child))?.shift(), child]);
  const gone = new Set([...unmatched.values()].flat());
  for (const child of gone) if (!isBeingFilledIn(child) && !child.querySelector?.("li[data-kept]")) child.remove();
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    while (next && (isLeftAlone(next) || gone.has(next))) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) morph(kept, child);
  }
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return morphText(old, fresh);
  if (old.matches("form") && isBeingFilledIn(old)) return;
  morphAttributes(old, fresh);
  // A flame graph draws its own children.
  if (!old.matches("flame-graph")) morphChildren(old, fresh);
}
