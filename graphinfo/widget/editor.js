// Shows the picture and the findings that Python sends, and reports what the user does.
// Users' names go only into text nodes. Python has escaped those in the picture.

const SVG = "http://www.w3.org/2000/svg";
const DRAG_THRESHOLD = 4; // pixels: a shakier press is still a click
const MOST_ZOOM = 8;
const PAUSE = 400; // milliseconds
const JOIN =
  "Click two vertices to join them, or an edge to remove it. Drag a vertex to move it. " +
  "Point at an edge to see the bits that removing it would change.";
const TOOLS = {
  join: ["Join", JOIN],
  cut: ["Cut", "Click vertices to put them in the cut, and see whether the graph splits there."],
  hidden: ["Hide vertices", "Click a vertex to sum it out, or to bring it back."],
  remove: ["Remove", "Click a vertex or an edge to remove it."],
};
const CHOSEN = "Now point at another vertex to see the change in bits, and click to join or part them.";
const BLANK = "The canvas is blank. Add vertices, or pick a preset.";
const CROWDED = "Some names have no room: zoom in, or point at a vertex.";
const WAITING = "Waiting for the kernel: your edits will follow. If it has stopped, rerun this cell.";
const DISCONNECTED = "The kernel was restarted or shut down. Rerun this cell to edit again.";

const LINE = 'points="2,8 24,8"';
const VERTEX = '<circle class="ring" cx="13" cy="8" r="6"/><circle class="disc" cx="13" cy="8" r="4"/>';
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

/** The messages that the kernel has yet to answer. `changed` is called when they change. */
class Outbox {
  pending = [];
  #deferred = null;

  constructor(model, changed) {
    Object.assign(this, { model, changed });
    model.on("msg:custom", (answer, buffers) => this.#receive(answer, buffers));
  }

  send(message, answered) {
    if (this.#deferred?.[0].action === message.action) this.#deferred = null;
    const id = Math.random();
    this.pending.push({ ...message, id, answered });
    this.changed();
    this.model.send({ ...message, id });
  }

  /** Send only the latest of a stream, such as a drag, so that a slow kernel never falls behind. */
  stream(message, answered) {
    if (this.pending.length) this.#deferred = [message, answered];
    else this.send(message, answered);
  }

  #receive(answer, buffers) {
    const place = this.pending.findIndex(({ id }) => id === answer.id);
    if (place < 0) return; // it is for another view of this editor
    const message = this.pending.splice(0, place + 1).at(-1);
    if (!answer.problem) message.answered?.(answer, buffers);
    this.changed(answer.problem);
    if (this.#deferred && !this.pending.length) this.send(...this.#deferred);
  }
}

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
    for (const mark of all(".is-waiting, .is-chosen")) mark.classList.remove("is-waiting", "is-chosen");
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
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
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
    if (pointed) this.outbox.stream({ action: "point", vertices }, (a) => Object.assign(pointed, a));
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
    if (!held.vertex) return this.#look(x + held.grip[0] - pixel[0], y + held.grip[1] - pixel[1], zoom);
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

function termRow({ kind, name, colour, bits }) {
  const swatch = html("span", { class: `swatch ${kind}`, style: `color: ${colour}` });
  return html("tr", {}, html("td", {}, swatch, kind), html("td", {}, name), html("td", {}, bits));
}

function cutBox({ verdict, reason, gap }) {
  return html(
    "div",
    { class: "box" },
    paragraph(verdict === "valid" ? "verdict valid" : "verdict", `Cut: ${verdict}`),
    paragraph("gap", gap && `Gap: ${gap} bits`),
    paragraph("reason", reason),
    paragraph("note", gap && "The gap is the whole's bits minus those of the pieces."),
  );
}

function findingsOf({ total, summary, warnings, terms, cut, hiding, notes }) {
  return [
    paragraph("total", total),
    paragraph("quantity", total && "of connected information"),
    paragraph("summary", summary),
    ...warnings.map((words) => paragraph("warning", words)),
    html("div", { class: "terms" }, html("table", {}, ...terms.map(termRow))),
    ...notes.map((words) => paragraph("note", words)),
    paragraph("hiding", hiding),
    ...(cut ? [cutBox(cut)] : []),
  ];
}

/** A menu that reports a choice and springs back, so it never shows what Python has not done. */
function menu(label, choose) {
  const select = html("select", { "aria-label": label });
  let values = [];
  let resting = 0;
  select.addEventListener("change", () => {
    choose(values[select.selectedIndex]);
    select.selectedIndex = resting;
  });
  select.offer = (choices, current = null) => {
    values = choices.map(([value]) => value);
    resting = values.indexOf(current);
    select.replaceChildren(
      ...choices.map(([value, words]) => html("option", value === null ? { hidden: "" } : {}, words)),
    );
    select.selectedIndex = resting;
  };
  return select;
}

function render({ model, el }) {
  let isDisconnected = false;
  const notice = html("p", { class: "notice", role: "status" });
  const outbox = new Outbox(model, showProgress);
  const canvas = new Canvas(model, outbox);
  const send = (action, value) => outbox.send({ action, value });

  const tools = Object.entries(TOOLS).map(([tool, [words, title]]) =>
    button(words, () => use(tool), { title, value: tool }),
  );
  const addVertex = button("Add vertex", () => send("add"));
  const addVariable = menu("Add variable", (key) => send("add", key));
  const undo = button("Undo", () => send("undo"), { title: "Ctrl+Z" });
  const redo = button("Redo", () => send("redo"), { title: "Ctrl+Shift+Z" });
  const presets = menu("Preset", (name) => send("preset", name));
  const orders = menu("Order", (order) => send("order", order));
  const downloads = menu("Download", download);
  downloads.offer([[null, "Download…"], ["pdf", "PDF"], ["svg", "SVG"], ["png", "PNG"]]);
  const copy = button("Copy Python", copyCode);
  const code = html("textarea", { "aria-label": "Python", readonly: "", rows: 8, hidden: "" });
  const group = (...controls) => html("div", { class: "group" }, ...controls);
  const toolbar = html(
    "div",
    { class: "tools" },
    group(...tools),
    group(addVertex, addVariable, presets, orders, button("Tidy", () => send("tidy"))),
    group(undo, redo),
  );
  const zooms = html(
    "div",
    { class: "group zoom" },
    button("+", () => canvas.zoomBy(1.5), { "aria-label": "Zoom in", title: "Or Ctrl+scroll" }),
    button("−", () => canvas.zoomBy(1 / 1.5), { "aria-label": "Zoom out" }),
    button("Fit", () => canvas.zoomBy(0)),
  );
  const drawing = html("div", { class: "drawing" }, canvas.svg, zooms, canvas.hint, canvas.key);

  let gesture = Math.random();
  const coupling = () => ({ action: "coupling", value: slider.valueAsNumber, gesture });
  const slider = html("input", {
    type: "range",
    min: -2,
    max: 2,
    step: 0.05,
    oninput: () => outbox.stream(coupling()),
    onchange: () => {
      outbox.send(coupling());
      gesture = Math.random();
    },
  });
  const couplingShown = html("output");
  const ising = html("label", { class: "slider" }, "Ising coupling J", slider, couplingShown);
  const findings = html("div", { "aria-live": "polite" });
  const repair = html("div", { class: "box repair" });
  const side = html("div", { class: "findings" }, ising, findings, repair, group(copy, downloads));

  const hideSaved = html("style", {}, `.${model.get("_controls").saved} { display: none; }`);
  const root = html(
    "div",
    { class: "graphinfo-explorer tex2jax_ignore mathjax_ignore", tabindex: -1, onkeydown },
    ...[hideSaved, toolbar, drawing, side, code, notice],
  );
  el.append(root);

  function use(tool) {
    for (const each of tools) each.setAttribute("aria-pressed", each.value === tool);
    canvas.use(tool);
  }

  function onkeydown(event) {
    const [key, isCommand] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
    if (isCommand && key === "s") return; // the notebook can still be saved
    event.stopPropagation(); // or the notebook would take letters for its shortcuts
    if (key === "escape") use("join");
    if (!isCommand || !["z", "y"].includes(key)) return;
    event.preventDefault();
    send(key === "y" || event.shiftKey ? "redo" : "undo");
  }

  /** The code is also shown, since a browser may refuse the clipboard. */
  function copyCode() {
    code.hidden = !code.hidden;
    copy.textContent = code.hidden ? "Copy Python" : "Hide Python";
    if (code.hidden) return;
    code.select();
    navigator.clipboard?.writeText(code.value).catch(() => {});
  }

  function download(suffix) {
    outbox.send({ action: "download", value: suffix }, (_, [bytes]) => {
      const href = URL.createObjectURL(new Blob([bytes]));
      html("a", { href, download: `graph.${suffix}` }).click();
      URL.revokeObjectURL(href);
    });
  }

  function showProgress(problem = "") {
    const isWaiting = !isDisconnected && outbox.pending.length > 0;
    for (const part of [toolbar, drawing, side]) part.inert = isDisconnected;
    if (isDisconnected) outbox.pending = []; // these edits are lost
    notice.textContent = isDisconnected ? DISCONNECTED : isWaiting ? WAITING : problem;
    notice.classList.toggle("waiting", isWaiting);
    if (!outbox.pending.length && !slider.matches(":active")) slider.value = model.get("_controls").coupling;
    canvas.decorate();
  }

  let frame = null;
  function showControls() {
    const now = model.get("_controls");
    if (frame !== now.frame) canvas.zoomBy(0); // a new layout is shown whole
    frame = now.frame;
    presets.offer([[null, "Preset…"], ...now.presets.map((name) => [name, name])]);
    orders.offer(now.orders.map((order) => [order, `Order ${order}`]), now.order);
    addVariable.offer([[null, "Add variable…"], ...now.spare]);
    addVertex.hidden = ising.hidden = now.coupling === null;
    addVariable.hidden = !now.spare.length;
    addVertex.disabled = addVariable.disabled = now.isFull;
    // A button that is disabled loses the focus, and the next keys would go to the notebook.
    if ([undo, redo].includes(document.activeElement)) root.focus({ preventScroll: true });
    [undo.disabled, redo.disabled] = [!now.canUndo, !now.canRedo];
    couplingShown.value = now.coupling?.toFixed(2).replace("-", "−");
  }

  function showRepair() {
    const { words, cut } = model.get("_repair");
    const apply = () => {
      root.focus({ preventScroll: true });
      outbox.send({ action: "repair", vertices: cut });
    };
    repair.hidden = !words;
    repair.replaceChildren(paragraph("advice", words ?? ""), button("Repair", apply));
  }

  const updates = {
    _controls: showControls,
    _picture: () => canvas.draw(),
    _findings: () => findings.replaceChildren(...findingsOf(model.get("_findings"))),
    _repair: showRepair,
    code: () => (code.value = model.get("code")),
  };
  for (const [name, update] of Object.entries(updates)) {
    model.on(`change:${name}`, update);
    update();
  }
  use("join");
  showProgress();

  // The notebook is slow to replace its saved picture, so that waits for a pause in the editing.
  let pause = null;
  model.on("change:code change:_findings", () => {
    clearTimeout(pause);
    pause = setTimeout(() => model.send({ action: "save" }), PAUSE);
  });

  // JupyterLab tells of its kernel's end. Elsewhere, the notice of waiting has to do.
  const status = model.widget_manager?.kernel?.statusChanged;
  function watchKernel(_, now) {
    if (!["restarting", "autorestarting", "dead"].includes(now)) return;
    isDisconnected = true;
    showProgress();
  }
  status?.connect(watchKernel);
  return () => status?.disconnect(watchKernel);
}

export default { render };
