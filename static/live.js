// Keeps a page up to date while its work is running, without losing the reader's place.
"use strict";

const PERIOD_MS = 2000;

function isAtEnd(log) {
  return log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
}

function showEndOfLogs(root) {
  for (const log of root.querySelectorAll("pre.log")) log.scrollTop = log.scrollHeight;
}

function replaceMain(fresh) {
  const old = document.querySelector("main");
  const folds = [...old.querySelectorAll("details[id]")].map((fold) => [fold.id, fold.open]);
  const places = [...old.querySelectorAll("pre.log[id]")]
    .filter((log) => !isAtEnd(log))
    .map((log) => [log.id, log.scrollTop]);
  const focused = document.activeElement.closest("main a")?.getAttribute("href");
  old.replaceWith(fresh);
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  showEndOfLogs(fresh);
  for (const [id, top] of places) document.getElementById(id)?.scrollTo(0, top);
  if (focused) fresh.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

// Replacing the page would drop what the reader is selecting, typing or has opened.
function isInUse() {
  return (
    !document.getSelection().isCollapsed ||
    document.activeElement.matches("input, select") ||
    document.querySelector(".opener[aria-expanded=true]")
  );
}

async function refresh() {
  if (!document.querySelector("main[data-live]")) return;
  if (!document.hidden && !isInUse()) {
    try {
      const response = await fetch(location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (response.ok && !isInUse()) replaceMain(page.querySelector("main"));
    } catch {
      // The server may be restarting; the next round tries again.
    }
  }
  setTimeout(refresh, PERIOD_MS);
}

// A row that is open keeps its page from being replaced, so it fetches its own profile.
class AwaitedProfile extends HTMLElement {
  async connectedCallback() {
    while (this.isConnected) {
      await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
      const text = await fetch(this.dataset.source).then((response) => response.text(), () => "");
      const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("section.profile");
      if (fresh && !fresh.querySelector("awaited-profile")) this.closest("section.profile").replaceWith(fresh);
    }
  }
}

customElements.define("awaited-profile", AwaitedProfile);
showEndOfLogs(document);
setTimeout(refresh, PERIOD_MS);
