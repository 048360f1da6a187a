// Keeps a page up to date without losing the reader's place, and says so when it cannot.
"use strict";

const PERIOD_MS = { busy: 2000, idle: 10000 };
const PATIENCE_MS = 10000;
const LOGS = "pre.log:not(.command > *)";

const main = document.querySelector("main");
let timer = null;
let updatedAt = new Date();
let newestRequest = 0;

function isAtEnd(log) {
  return log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
}

function showEndOf(logs) {
  for (const log of logs) log.scrollTop = log.scrollHeight;
}

// Returns a function that gives the focus back: to the same element, to its like, or to what stood around it.
function rememberFocus() {
  const focused = document.activeElement;
  if (!main.contains(focused)) return () => {};
  const around = [];
  for (let outer = focused.parentElement; outer !== main.parentElement; outer = outer.parentElement) around.push(outer);
  const meaning = (element) => JSON.stringify([element.href, element.textContent, element.ariaLabel, element.value, element.form?.action]);
  const isAlike = (other) => meaning(other) === meaning(focused);
  return () => {
    if (document.activeElement === focused) return;
    let target = focused.isConnected ? focused : [...main.querySelectorAll(focused.localName)].find(isAlike);
    if (!target) (target = around.find((outer) => outer.isConnected)).tabIndex = -1;
    target.focus({ preventScroll: true });
  };
}

// A row can move to another table, so its detail is put back after it. The detail is fetched again if it may be stale.
function rememberOpenRows() {
  const details = [...main.querySelectorAll("tr[data-key] + tr.detail")];
  const rows = details.map((detail) => [detail, detail.previousElementSibling.dataset.key, detail.previousElementSibling.textContent]);
  return () => {
    for (const [detail, key, text] of rows) {
      const row = main.querySelector(`tr[data-key="${CSS.escape(key)}"]`);
      if (!row) {
        detail.remove();
        continue;
      }
      if (row.nextElementSibling !== detail) {
        if (row.nextElementSibling?.matches(".detail")) row.nextElementSibling.remove();
        row.after(detail);
      }
      const opener = row.querySelector(".opener");
      opener.ariaExpanded = "true";
      if (row.textContent === text && !detail.querySelector("[data-awaited]")) continue;
      fetchDetail(opener).then((fresh) => fresh && morph(detail, fresh));
    }
  };
}

function update(fresh, title) {
  const scrolledBack = new Set([...main.querySelectorAll("pre.log")].filter((log) => !isAtEnd(log)));
  const restorers = [rememberOpenRows(), rememberFocus()];
  morph(main, fresh);
  for (const restore of restorers) restore();
  showEndOf([...main.querySelectorAll(LOGS)].filter((log) => !scrolledBack.has(log)));
  document.title = title;
  updatedAt = new Date();
}

// Shows the banner with this id, or none.
function showBanner(id) {
  for (const banner of document.querySelectorAll("#unreachable, #withheld, #overtaken")) {
    if (banner.hidden) banner.querySelector("time").textContent = updatedAt.toLocaleTimeString();
    banner.hidden = banner.id !== id;
  }
}

function schedule() {
  clearTimeout(timer);
  if (main.dataset.live) timer = setTimeout(refresh, PERIOD_MS[main.dataset.live]);
}

async function refresh() {
  if (document.hidden || !main.dataset.live) return;
  const request = ++newestRequest;
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  const text = response?.ok && (await response.text().catch(() => null));
  if (request !== newestRequest) return;
  const page = text && new DOMParser().parseFromString(text, "text/html");
  const fresh = page ? page.querySelector("main#main") : null;
  // A button must not come to act on a commit that the reader has not seen.
  if (fresh && fresh.dataset.comparison !== main.dataset.comparison && main.querySelector(".orders form")) return showBanner("overtaken");
  if (fresh) update(fresh, page.title);
  showBanner(fresh ? null : [401, 403, 404].includes(response?.status) ? "withheld" : "unreachable");
  schedule();
}

document.addEventListener("visibilitychange", refresh);
// A fold's log has no height until it is open.
document.addEventListener("toggle", ({ target }) => showEndOf(target.querySelectorAll(LOGS)), true);
showEndOf(main.querySelectorAll(LOGS));
schedule();
