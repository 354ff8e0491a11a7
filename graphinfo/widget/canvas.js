// The picture that Python draws, with its key, and what the pointer does to it.
// Python has escaped users' names in the picture.

const SVG = "http://www.w3.org/2000/svg";
const DRAG_THRESHOLD = 4; // pixels: a shakier press is still a click
const MOST_ZOOM = 8;
const JOIN =
  "Click two vertices to join them, or an edge to remove it. Drag a vertex to move it. " +
  "Point at an edge to see the bits that removing it would change.";
const TOOLS = {
  join: ["Join", JOIN],
  cut: ["Cut", "Click vertices to put them in the cut, and see whether the graph splits there."],
  hidden: ["Hide vertices", "Click a vertex to sum it out, or to bring it back."],
  remove: ["Remove", "Click a vertex or an edge to remove it."],
};
const CHOSEN =
  "Now point at another vertex to see the change in bits, and click to join or part them.";
const BLANK = "The canvas is blank. Add vertices, or pick a preset.";
const CROWDED = "Some names have no room: zoom in, or point at a vertex.";

const LINE = 'points="2,8 24,8"';
const VERTEX =
  '<circle class="ring" cx="13" cy="8" r="6"/><circle class="disc" cx="13" cy="8" r="4"/>';
const PATCH = 'd="M2 2H24V14H2Z"';
const KEY = {
  region: ["atom", `<path class="region" ${PATCH} color="#0072b2"/>`],
  separator: ["in a separator", `<g class="separator">${VERTEX}</g>`],
  share: ["edge's share of the bits", `<polyline class="edge" ${LINE} stroke-width="4"/>`],
  negative: ["negative share", `<polyline class="edge negative" ${LINE}/>`],
  "is-cut": ["in the cut", `<g class="is-cut">${VERTEX}</g>`],
  "is-hidden": ["summed out", `<g class="is-hidden">${VERTEX}</g>`],
  induced: ["induced edge", `<polyline class="induced" ${LINE}/>`],
  shaded: ["induced term of three or more", `<path class="shaded" ${PATCH}/>`],
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes) => fill(document.createElementNS(SVG, tag), attributes, []);
const paragraph = (kind, words) => html("p", { class: kind }, words);
const button = (words, onclick, attributes) => html("button", { onclick, ...attributes }, words);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The picture: its clicks, drags, zooming and panning. */
class Canvas {
  #tool = "join";
  #camera = { x: 0, y: 0, zoom: 1 };
  #chosen = null; // the first end of an edge
  #held = null; // what the pointer is pressed on
  #pointed = null; // the pair under the pointer, with Python's answer

  constructor(model, outbox) {
    Object.assign(this, { model, outbox });
    this.svg = svg("svg", {
      class: "canvas graphinfo-picture",
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => (this.#held ? this.#drag(event) : this.#point(event.target)),
      onpointerup: (event) => this.#release(event),
      onpointercancel: () => (this.#held = null),
      onpointerleave: () => this.#point(this.svg),
      onmousedown: (event) => event.stopPropagation(), // or a shift-click would select cells
      onwheel: (event) => {
        if (!event.ctrlKey && !event.metaKey) return; // the wheel alone scrolls the notebook
        event.preventDefault();
        this.zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100), this.#pixel(event));
      },
      onkeydown: (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        this.#click(event.target.dataset, event);
      },
    });
    this.hint = paragraph("hint", "");
    this.key = html("div", { class: "key" });
  }

  get #size() {
    return this.model.get("_controls").canvas;
  }

  use(tool) {
    [this.#tool, this.#chosen, this.#pointed] = [tool, null, null];
    this.decorate();
  }

  zoomBy(factor, about) {
    const { x, y, zoom } = this.#camera;
    const [u, v] = about ?? [x + this.#size[0] / zoom / 2, y + this.#size[1] / zoom / 2];
    const next = clamp(zoom * factor, 1, MOST_ZOOM);
    this.#look(u - ((u - x) * zoom) / next, v - ((v - y) * zoom) / next, next);
    if (next !== zoom) this.outbox.stream({ action: "zoom", value: next });
  }

  draw() {
    const focused = this.svg.querySelector(":focus")?.dataset.vertex;
    this.svg.innerHTML = this.model.get("_picture");
    this.#vertex(focused)?.focus({ preventScroll: true });
    if (!this.#vertex(this.#chosen)) this.#chosen = null;
    this.#pointed = null;
    const shown = Object.keys(KEY).filter((mark) => this.svg.querySelector(`.${mark}`));
    this.key.replaceChildren(
      ...shown.map((mark) => {
        const sample = svg("svg", { class: "graphinfo-picture", width: 26, height: 16 });
        sample.innerHTML = KEY[mark][1];
        return html("span", {}, sample, KEY[mark][0]);
      }),
      this.svg.querySelector(".crowded") ? CROWDED : "",
    );
    this.decorate();
  }

  /** Mark what only the browser knows: the choice, the pointer, and edits that are on their way. */
  decorate() {
    const all = (selector) => [...this.svg.querySelectorAll(selector)];
    for (const ghost of all(".ghost")) ghost.remove();
    for (const mark of all(".is-waiting, .is-chosen"))
      mark.classList.remove("is-waiting", "is-chosen");
    this.#vertex(this.#chosen)?.classList.add("is-chosen");
    for (const { action, vertices, value } of this.outbox.pending) {
      const ends = vertices?.map((key) => this.#vertex(key));
      if (!ends?.every(Boolean) || action === "point") continue;
      if (action === "move") this.#place(ends[0], value);
      else if (action !== "join") ends[0].classList.add("is-waiting");
      else if (value) this.#ghost(ends.map(this.#position).join(" "), "is-waiting");
      else this.#edge(vertices)?.classList.add("is-waiting");
    }
    const dragged = this.#vertex(this.#held?.vertex);
    if (dragged && this.#held.to) this.#place(dragged, this.#held.to);
    const { words, route } = this.#pointed ?? {};
    if (route) this.#ghost(route, "");
    let hint = this.#chosen === null ? TOOLS[this.#tool][1] : CHOSEN;
    if (!all(".vertex").length) hint = BLANK;
    this.hint.textContent = words ?? hint;
    this.hint.classList.toggle("answer", Boolean(words));
  }

  #vertex = (key) => this.svg.querySelector(`[data-vertex="${key}"]`);
  #edge = (ends) => this.svg.querySelector(`.edge[data-edge="${ends.join("-")}"]`);
  #position = (vertex) => vertex.getAttribute("transform").slice("translate(".length, -1);

  #place(vertex, pixel) {
    const { zoom } = this.svg.firstChild.dataset;
    vertex.setAttribute("transform", `translate(${pixel.map((along) => along * zoom)})`);
  }

  #ghost(points, kind) {
    this.svg.querySelector(".vertex").before(svg("polyline", { class: `ghost ${kind}`, points }));
  }

  #pixel({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.svg.getScreenCTM().inverse(),
    );
    return [x, y];
  }

  #look(left, top, zoom) {
    const [width, height] = this.#size.map((side) => side / zoom);
    const [x, y] = [clamp(left, 0, this.#size[0] - width), clamp(top, 0, this.#size[1] - height)];
    this.#camera = { x, y, zoom };
    this.svg.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  }

  /** The two vertices that a click on a mark would join or part, if any. */
  #pair({ vertex, edge }) {
    if (edge) return ["join", "remove"].includes(this.#tool) ? edge.split("-").map(Number) : null;
    if (!vertex || this.#chosen === null || this.#chosen === vertex) return null;
    return [this.#chosen, vertex].map(Number).sort((one, other) => one - other);
  }

  #point(target) {
    const vertices = this.#pair(target.closest("[data-vertex], [data-edge]")?.dataset ?? {});
    if (String(vertices) === String(this.#pointed?.vertices ?? null)) return;
    const pointed = (this.#pointed = vertices && { vertices });
    if (pointed)
      this.outbox.stream({ action: "point", vertices }, (a) => Object.assign(pointed, a));
    this.decorate();
  }

  #press(event) {
    if (event.button !== 0) return;
    const mark = event.target.closest("[data-vertex], [data-edge]")?.dataset;
    const start = [event.clientX, event.clientY];
    this.#held = { ...mark, start, grip: this.#pixel(event), gesture: Math.random() };
    this.svg.setPointerCapture(event.pointerId);
  }

  #drag(event) {
    const held = this.#held;
    const distance = Math.hypot(event.clientX - held.start[0], event.clientY - held.start[1]);
    held.isDrag ||= distance >= DRAG_THRESHOLD;
    if (!held.isDrag) return;
    const pixel = this.#pixel(event);
    const { x, y, zoom } = this.#camera;
    if (!held.vertex)
      return this.#look(x + held.grip[0] - pixel[0], y + held.grip[1] - pixel[1], zoom);
    const border = 18 / zoom;
    held.to = [x, y].map((low, axis) =>
      clamp(pixel[axis], low + border, low + this.#size[axis] / zoom - border),
    );
    this.outbox.stream(this.#move(held));
    this.decorate();
  }

  #move({ vertex, to, gesture }) {
    return { action: "move", vertices: [Number(vertex)], value: to, gesture };
  }

  #release(event) {
    const held = this.#held;
    this.#held = null;
    if (held?.to) this.outbox.send(this.#move(held));
    else if (held && !held.isDrag) this.#click(held, event);
  }

  /** Ask for the opposite of what is shown, so that a repeated click does not cancel the first. */
  #click(mark, event) {
    const tool = event.shiftKey ? "hidden" : this.#tool;
    const [pair, wasChosen] = [this.#pair(mark), this.#chosen !== null];
    [this.#chosen, this.#pointed] = [null, null];
    if (mark.vertex && tool !== "join") {
      const value = !this.#vertex(mark.vertex)?.classList.contains(`is-${tool}`);
      this.outbox.send({ action: tool, vertices: [Number(mark.vertex)], value });
    } else if (pair) {
      const value = tool !== "remove" && !this.#edge(pair);
      this.outbox.send({ action: "join", vertices: pair, value });
    } else if (mark.vertex && !wasChosen) this.#chosen = mark.vertex;
    this.decorate();
  }
}
