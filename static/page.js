// Additions to pages that work without them: rows that open in place, copying, run pickers, and `/` to search.
"use strict";

const TYPING_PAUSE_MS = 150;

document.documentElement.classList.add("has-script");

async function fetchDetail(link) {
  const text = await fetch(link.href).then((response) => response.text(), () => "");
  return new DOMParser().parseFromString(text, "text/html").querySelector("tr.detail");
}

async function toggleRow(link) {
  const row = link.closest("tr");
  if (link.ariaExpanded === "true") {
    if (row.nextElementSibling?.matches(".detail")) row.nextElementSibling.remove();
    link.ariaExpanded = "false";
    return;
  }
  link.ariaExpanded = "true";
  // The HTML report has each row's detail with it.
  if (row.nextElementSibling?.matches("template")) return row.after(document.importNode(row.nextElementSibling.content, true));
  const detail = await fetchDetail(link);
  if (!detail) location.assign(link.href);
  else if (link.ariaExpanded === "true" && !row.nextElementSibling?.matches(".detail")) row.after(detail);
}

// The clipboard's own interface exists only on HTTPS and on localhost.
function copyBySelecting(text) {
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  document.body.append(area);
  area.select();
  const wasCopied = document.execCommand("copy");
  area.remove();
  return wasCopied;
}

async function copy(button) {
  const { copy, copyFrom } = button.dataset;
  const text = copy ?? (await fetch(copyFrom).then((response) => (response.ok ? response.text() : null), () => null));
  const wasCopied = text && ((await navigator.clipboard?.writeText(text).then(() => true, () => false)) || copyBySelecting(text));
  button.dataset.label ??= button.textContent;
  button.textContent = wasCopied ? "Copied" : "Could not copy";
  button.focus();
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
}

async function suggestRuns(input) {
  const typed = input.value;
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  if (input.value !== typed || typed.startsWith("run:")) return;
  const address = `${input.form.dataset.runs}?q=${encodeURIComponent(typed)}`;
  const { runs } = await fetch(address).then((response) => response.json(), () => ({}));
  if (!runs || input.value !== typed) return;
  const option = ({ id, commit, pull_request, title, subject, suite, testbed }) => {
    const parts = [commit.label, commit.sha.slice(0, 7), pull_request && `#${pull_request}`, title, subject, suite, testbed];
    const label = parts.filter(Boolean).join(" · ");
    // A browser hides an option that lacks what was typed, such as a tag.
    return new Option(label.toLowerCase().includes(typed.toLowerCase()) ? label : `${typed} · ${label}`, `run:${id}`);
  };
  input.list.refs ??= [...input.list.querySelectorAll("[data-ref]")];
  const refs = input.list.refs.filter((ref) => ref.value.toLowerCase().includes(typed.toLowerCase()));
  input.list.replaceChildren(...refs, ...runs.map(option));
}

document.addEventListener("click", (event) => {
  const opener = event.target.closest("a.opener");
  const copier = event.target.closest("[data-copy], [data-copy-from]");
  if (copier) copy(copier);
  if (opener && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    toggleRow(opener);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.runs && target.list) suggestRuns(target);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    search.focus();
  }
});

// The two pickers share one list, which the other's text has narrowed.
document.addEventListener("focusin", ({ target }) => {
  if (target.list?.refs) suggestRuns(target);
});
