// The controls and findings round the canvas, and the messages to Python.
// A widget is one module, so this file is appended to canvas.js, and uses its definitions.
// Users' names go only into text nodes.

const PAUSE = 400; // milliseconds
const ZOOM = "Zoom, as with Ctrl and the wheel. Drag the background to pan.";
const WAITING =
  "Waiting for the kernel: your edits will follow. If it has stopped, rerun this cell.";
const DISCONNECTED = "The kernel was restarted or shut down. Rerun this cell to edit again.";

/** The messages that the kernel has yet to answer. `changed` is called when they change. */
class Outbox {
  pending = [];
  #deferred = new Map(); // by action

  constructor(model, changed) {
    Object.assign(this, { model, changed });
    model.on("msg:custom", (answer, buffers) => this.#receive(answer, buffers));
  }

  send(message, answered) {
    this.#deferred.delete(message.action);
    const id = Math.random();
    this.pending.push({ ...message, id, answered });
    this.changed();
    this.model.send({ ...message, id });
  }

  /** Send only the latest of a stream, such as a drag, so that a slow kernel never falls behind. */
  stream(message, answered) {
    if (this.pending.length) this.#deferred.set(message.action, [message, answered]);
    else this.send(message, answered);
  }

  #receive(answer, buffers) {
    const place = this.pending.findIndex(({ id }) => id === answer.id);
    if (place < 0) return; // it is for another view of this editor
    const message = this.pending.splice(0, place + 1).at(-1);
    if (!answer.problem) message.answered?.(answer, buffers);
    this.changed(answer.problem);
    if (!this.pending.length)
      for (const waiting of [...this.#deferred.values()]) this.send(...waiting);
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
      ...choices.map(([value, words]) =>
        html("option", value === null ? { hidden: "" } : {}, words),
      ),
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
  downloads.offer([
    [null, "Download…"],
    ["pdf", "PDF"],
    ["svg", "SVG"],
    ["png", "PNG"],
  ]);
  const copy = button("Copy Python", copyCode);
  const code = html("textarea", { "aria-label": "Python", readonly: "", rows: 8, hidden: "" });
  const group = (...controls) => html("div", { class: "group" }, ...controls);
  const toolbar = html(
    "div",
    { class: "tools" },
    group(...tools),
    group(
      addVertex,
      addVariable,
      presets,
      orders,
      button("Tidy", () => send("tidy")),
    ),
    group(undo, redo),
    group(
      button("+", () => canvas.zoomBy(1.5), { "aria-label": "Zoom in", title: ZOOM }),
      button("−", () => canvas.zoomBy(1 / 1.5), { "aria-label": "Zoom out", title: ZOOM }),
      button("Fit", () => canvas.zoomBy(0)),
    ),
  );
  const drawing = html("div", { class: "drawing" }, canvas.svg, canvas.hint, canvas.key);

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
    if (!outbox.pending.length && !slider.matches(":active"))
      slider.value = model.get("_controls").coupling;
    canvas.decorate();
  }

  let frame = null;
  function showControls() {
    const now = model.get("_controls");
    if (frame !== now.frame) canvas.zoomBy(0); // a new layout is shown whole
    frame = now.frame;
    presets.offer([[null, "Preset…"], ...now.presets.map((name) => [name, name])]);
    orders.offer(
      now.orders.map((order) => [order, `Order ${order}`]),
      now.order,
    );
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
  if (canvas.svg.firstChild.dataset.zoom > 1) send("zoom", 1); // an earlier view left it so

  // The notebook is slow to replace its saved picture, so that waits for a pause in the editing.
  let pause = null;
  model.on("change:code change:_findings", () => {
    clearTimeout(pause);
    pause = setTimeout(() => model.send({ action: "save" }), PAUSE);
  });

  // JupyterLab tells of its kernel's end. Elsewhere, the notice of waiting has to do.
  const kernel = model.widget_manager?.kernel;
  const signals = [kernel?.statusChanged, kernel?.disposed];
  function watchKernel(_, status = "dead") {
    if (!["restarting", "autorestarting", "dead"].includes(status)) return;
    isDisconnected = true;
    showProgress();
  }
  for (const signal of signals) signal?.connect(watchKernel);
  return () => signals.forEach((signal) => signal?.disconnect(watchKernel));
}

export default { render };
