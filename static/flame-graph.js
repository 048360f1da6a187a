// A differential flame graph. A frame is as wide as its time on one side, and is coloured by how that time changed.
"use strict";

const ROW_PIXELS = 20;
const NARROWEST_PIXELS = 2;
const NARROWEST_LABEL_PIXELS = 28;
// A frame's change gets a colour from these shares of the largest change on.
const SHADES = [0.05, 0.2, 0.5];
// A smaller change of a frame's own size is likely to be the sampling's.
const LEAST_CHANGE = 0.05;
const UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

function duration(ns) {
  const [unit, size] = UNITS.find(([, size]) => ns >= size) ?? UNITS.at(-1);
  return `${Number((ns / size).toPrecision(3))} ${unit}`;
}

function change({ base, head }) {
  return `${head < base ? "−" : "+"}${duration(Math.abs(head - base))}`;
}

// Most of a Rust or C++ name is its modules, which would fill a frame before the function is reached.
function shortName({ name }) {
  return name.replace(/\b[a-z_\d]+::(?=[A-Z<]|\w+::)/g, "");
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Merges the stacks into a tree. With `projectOnly`, a library's time goes to the project's function that called it.
function callTree({ frames, stacks }, projectOnly) {
  const node = (frame, parent) => ({ frame, parent, base: 0, head: 0, own: { base: 0, head: 0 }, children: new Map() });
  const root = node({ name: "One call", origin: "project" }, null);
  const add = (times, stack) => ["base", "head"].forEach((side) => (times[side] += stack[side]));
  for (const stack of stacks) {
    let at = root;
    add(at, stack);
    for (const frame of stack.frames.map((place) => frames[place])) {
      if (projectOnly && frame.origin !== "project") continue;
      if (!at.children.has(frame)) at.children.set(frame, node(frame, at));
      at = at.children.get(frame);
      add(at, stack);
    }
    add(at.own, stack);
  }
  return root;
}

function descendants(node) {
  return [node, ...[...node.children.values()].flatMap(descendants)];
}

function describe(node) {
  const { name, file, line } = node.frame;
  const times = (of) => `${duration(of.base)} → ${duration(of.head)} (${change(of)})`;
  const own = node.own.base + node.own.head > 0 ? ` · own ${times(node.own)}` : "";
  return `${name}${file ? `, ${file}${line ? `:${line}` : ""}` : ""} · in all ${times(node)}${own}`;
}

class FlameGraph extends HTMLElement {
  async connectedCallback() {
    if (this.canvas) return;
    this.canvas = element("div", { className: "frames" });
    const { stacks, source } = this.dataset;
    this.stacks = stacks ? JSON.parse(stacks) : await fetch(source).then((response) => response.ok && response.json(), () => null);
    if (!this.stacks) return this.append(element("p", { className: "quiet" }, "The flame graph could not be loaded."));
    this.addControls();
    this.rebuild();
    new ResizeObserver(() => this.canvas.clientWidth !== this.drawnWidth && this.draw()).observe(this);
  }

  addControls() {
    const [redraw, rebuild] = [() => this.draw(), () => this.rebuild()];
    this.search = element("input", { type: "search", placeholder: "Find a function or file", ariaLabel: "Find a function or file", oninput: redraw });
    this.side = element("select", { ariaLabel: "Whose times the widths are", onchange: rebuild });
    this.side.append(...["head", "base"].map((side) => new Option(`Widths of ${side}`, side)));
    this.side.value = this.dataset.side;
    this.projectOnly = element("input", { type: "checkbox", onchange: rebuild });
    this.reset = element("button", { type: "button", className: "reset", onclick: () => this.zoom(this.root) }, "Reset the zoom");
    this.matches = element("output", { className: "quiet" });
    this.readout = element("p", { className: "readout quiet" });
    const key = (className, text) => element("span", { className: `frame ${className}` }, text);
    const keys = [key("project slower-3", "slower"), key("project faster-3", "faster"), key("project", "the project"), key("library", "a library")];
    this.append(
      element("div", { className: "toolbar" }, this.search, this.side, element("label", {}, this.projectOnly, " Hide libraries"), this.reset, this.matches),
      this.canvas,
      this.readout,
      element("div", { className: "keys" }, ...keys),
    );
  }

  rebuild() {
    this.root = callTree(this.stacks, this.projectOnly.checked);
    this.largestChange = descendants(this.root).reduce((most, node) => Math.max(most, Math.abs(node.head - node.base)), 0);
    this.zoom(this.root);
  }

  zoom(node) {
    const hadFocus = this.canvas.contains(document.activeElement) || document.activeElement === this.reset;
    this.zoomed = node;
    this.reset.disabled = node === this.root;
    this.readout.textContent = node === this.root ? `${describe(node)} · Click a frame to zoom in.` : describe(node);
    this.draw();
    if (hadFocus) this.canvas.querySelector("[aria-current]").focus();
  }

  shade(node) {
    const size = Math.abs(node.head - node.base);
    const level = SHADES.filter((share) => size >= share * this.largestChange).length;
    return level && size > LEAST_CHANGE * Math.max(node.base, node.head) ? `${node.head > node.base ? "slower" : "faster"}-${level}` : "";
  }

  draw() {
    const [side, sought] = [this.side.value, this.search.value.trim().toLowerCase()];
    const isSought = ({ frame }) => sought && `${frame.name} ${frame.file ?? ""}`.toLowerCase().includes(sought);
    const [width, buttons] = [this.canvas.clientWidth, []];
    let rows = 0;
    const place = (node, depth, left, share) => {
      const label = share * width >= NARROWEST_LABEL_PIXELS ? shortName(node.frame) : "";
      const button = element("button", { type: "button", title: describe(node), ariaLabel: describe(node) }, label);
      button.className = `frame ${node.frame.origin === "project" ? "project" : "library"} ${this.shade(node)}`;
      if (sought) button.classList.add(isSought(node) ? "match" : "unmatched");
      if (node === this.zoomed) button.ariaCurrent = "true";
      Object.assign(button.style, { top: `${depth * ROW_PIXELS}px`, left: `${left * 100}%`, width: `${share * 100}%` });
      button.onclick = () => this.zoom(node);
      button.onfocus = button.onmouseenter = () => (this.readout.textContent = describe(node));
      buttons.push(button);
      rows = Math.max(rows, depth + 1);
    };
    const placeChildren = (parent, depth, left) => {
      for (const node of [...parent.children.values()].sort((one, other) => other[side] - one[side])) {
        const share = node[side] / this.zoomed[side];
        if (!(share * width >= NARROWEST_PIXELS)) return;
        place(node, depth, left, share);
        placeChildren(node, depth + 1, left);
        left += share;
      }
    };
    const path = [];
    for (let node = this.zoomed; node; node = node.parent) path.unshift(node);
    path.forEach((node, depth) => place(node, depth, 0, 1));
    placeChildren(this.zoomed, path.length, 0);
    this.canvas.replaceChildren(...buttons);
    this.canvas.style.height = `${rows * ROW_PIXELS}px`;
    this.drawnWidth = width;

    // A match within a match is not counted twice.
    const outermost = (node) => (isSought(node) ? [node] : [...node.children.values()].flatMap(outermost));
    const found = outermost(this.root);
    const [base, head] = ["base", "head"].map((side) => found.reduce((sum, node) => sum + node[side], 0));
    const total = `Matches take ${duration(base)} → ${duration(head)} (${change({ base, head })})`;
    this.matches.value = sought && (found.length ? total : "Nothing matches");
  }
}

customElements.define("flame-graph", FlameGraph);
