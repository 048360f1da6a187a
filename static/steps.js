// Decides on a step where it stands. Nothing moves, so a second tap cannot hit another step, and Undo is at hand.
"use strict";

// A double tap's second half comes within this time.
const DOUBLE_TAP_MS = 600;

async function decide(form, button) {
  const row = form.closest("li");
  row.dataset.busy = "";
  const request = { method: "POST", body: new URLSearchParams(new FormData(form, button)) };
  const text = await fetch(form.action, request).then((response) => (response.ok ? response.text() : ""), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").querySelector(`.steps > [data-key="${row.dataset.key}"]`);
  if (!fresh) {
    // Sent in the plain way, the form gets a page that says what is wrong.
    delete form.dataset.decides;
    delete row.dataset.busy;
    return form.requestSubmit(button);
  }
  row.style.minHeight = `${row.getBoundingClientRect().height}px`;
  for (const part of [".amount", ".decision"]) row.querySelector(part).replaceWith(fresh.querySelector(part));
  // `morph.js` leaves it, though the list no longer has it.
  Object.assign(row.dataset, { decision: fresh.dataset.decision, kept: "" });
  row.querySelector("[data-decides] button").focus({ preventScroll: true });
  setTimeout(() => delete row.dataset.busy, DOUBLE_TAP_MS);
}

// It captures the event, so that `forms.js` does not wait for a page that will not come.
document.addEventListener(
  "submit",
  (event) => {
    const isBusy = event.target.closest(".steps > [data-busy]");
    if (!isBusy && !event.target.matches("[data-decides]")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!isBusy) decide(event.target, event.submitter);
  },
  true,
);
