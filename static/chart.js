// Reads a history's points out under its chart. A finger cannot hover, so a tap reads a point and does not follow it.
"use strict";

// A step's ring wins over a dot that is nearer by up to this many pixels.
const RING_REACH = 14;

function nearestPoint(plot, { clientX, clientY }) {
  const distance = (circle) => {
    const box = circle.getBoundingClientRect();
    const [across, up] = [box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY];
    const isAtRing = circle.matches(".step") && Math.hypot(across, up) <= RING_REACH;
    // The height only chooses between lines that lie over each other.
    return Math.hypot(across, up / 10) - (isAtRing ? RING_REACH : 0);
  };
  const all = [...plot.querySelectorAll("a > circle")].map((circle) => [distance(circle), circle]);
  return all.reduce((best, other) => (other[0] < best[0] ? other : best))[1];
}

for (const plot of document.querySelectorAll(".history .plot")) {
  const reading = plot.closest(".history").querySelector(".reading");
  let isByTouch = false;
  const read = (event) => {
    const circle = nearestPoint(plot, event);
    if (circle.matches(".read")) return circle;
    plot.querySelector(".read")?.classList.remove("read");
    circle.classList.add("read");
    const link = Object.assign(document.createElement("a"), { href: circle.parentElement.getAttribute("href"), textContent: "Open" });
    reading.replaceChildren(`${circle.textContent} · `, link);
    return circle;
  };
  plot.addEventListener("pointermove", read);
  plot.addEventListener("pointerdown", (event) => {
    isByTouch = event.pointerType !== "mouse";
    read(event);
  });
  plot.addEventListener("click", (event) => {
    // A click from the keyboard has no place, and one with a modifier is the browser's to handle.
    if (event.detail === 0 || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!isByTouch && event.target.matches("circle")) location.assign(read(event).parentElement.getAttribute("href"));
  });
}
