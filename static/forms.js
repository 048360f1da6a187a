// What every form shares: it is sent once, its text outlasts signing in again, and its filters agree with the page.
"use strict";

const UNSENT = "unsent form";
// After this long with no answer, the button may be pressed again.
const RESEND_AFTER_MS = 15000;

let sentAt = -Infinity;

function typedFields(form) {
  return [...form.elements].filter((field) => field.matches("textarea, input:not([type]), input[type=checkbox]"));
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if ((submitter?.formMethod || form.method) !== "post") return;
  if (event.timeStamp - sentAt < RESEND_AFTER_MS) return event.preventDefault();
  sentAt = event.timeStamp;
  const typed = typedFields(form).map((field) => [field.name, field.value, field.checked]);
  if (typed.length > 0) sessionStorage.setItem(UNSENT, JSON.stringify({ page: location.pathname, typed }));
});

// The text is kept only while the reader is on the way through the sign-in page.
function restoreUnsent() {
  const unsent = JSON.parse(sessionStorage.getItem(UNSENT));
  if (unsent && location.pathname === "/login") return sessionStorage.setItem(UNSENT, JSON.stringify({ ...unsent, wasInterrupted: true }));
  sessionStorage.removeItem(UNSENT);
  if (!unsent?.wasInterrupted || unsent.page !== location.pathname) return;
  for (const [name, value, checked] of unsent.typed) {
    const field = [...document.forms].flatMap(typedFields).find((field) => field.name === name);
    if (field) Object.assign(field, { value, checked });
    field?.closest("details")?.setAttribute("open", "");
  }
}

window.addEventListener("pageshow", () => {
  sentAt = -Infinity;
  // After Back, a browser puts in the filters that the reader left with, and not those of this page's rows.
  for (const form of document.querySelectorAll("form[role=search]")) form.reset();
});

// A page that answers a form takes its own address, so that reloading it does not send the form again.
const ownAddress = document.querySelector("[data-address]")?.dataset.address;
if (ownAddress) history.replaceState(null, "", ownAddress);
restoreUnsent();
