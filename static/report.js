// The HTML report's filters. On the service's page, the server applies them.
"use strict";

const search = document.querySelector("main > .toolbar input[type=search]");
const chips = [...document.querySelectorAll("button.chip")];
const rows = [...document.querySelectorAll("tr[data-status]")];

function filter() {
  const [sought, status] = [search.value.trim().toLowerCase(), chips.find((chip) => chip.ariaCurrent).value];
  for (const row of rows) {
    const words = `${row.querySelector(".name").title} ${row.querySelector("th .quiet").textContent}`.toLowerCase();
    row.classList.toggle("filtered-out", !words.includes(sought) || ![row.dataset.status, ""].includes(status));
  }
  const isShown = (row) => !row.matches(".filtered-out");
  for (const part of document.querySelectorAll("#changed, #untouched")) {
    part.hidden = ![...part.querySelectorAll("tr[data-status]")].some(isShown);
    part.open ||= Boolean(sought || status);
  }
  document.querySelector("#no-match").hidden = rows.some(isShown);
}

search?.addEventListener("input", filter);
for (const chip of chips) {
  chip.addEventListener("click", () => {
    chips.forEach((other) => (other.ariaCurrent = other === chip ? "true" : null));
    filter();
  });
}
document.querySelector("tr[data-status=regression] .opener")?.click();
