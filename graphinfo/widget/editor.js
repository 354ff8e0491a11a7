// Draws the `view` that Python sends and reports clicks and drags. It works nothing out itself.
// Users' labels only ever go into textContent and attributes.

const SVG = "http://www.w3.org/2000/svg";
const DRAG_THRESHOLD = 4; // pixels: a shakier press is still a click
const HINTS = {
  idle: "Click two vertices to join them, an edge to remove it. Drag to move, shift-click to hide.",
  chosen: "Now click the vertex to join it to, or to part it from.",
  hiding: "Click a vertex to sum it out, or to bring it back.",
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
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

function render({ model, el }) {
  const state = { chosen: null, hiding: false, drag: null, cut: [] };
  const view = () => model.get("view");
  const send = (message) => model.send(message);

  const presets = html("select", { "aria-label": "Preset", onchange: choosePreset });
  const orders = html("select", {
    "aria-label": "Order",
    onchange: () => send({ order: view().orders[orders.selectedIndex] }),
  });
  const hide = html("button", { "aria-pressed": false, onclick: switchMode }, "Hide vertices");
  const add = html("button", { onclick: () => send({ command: "add" }) }, "Add vertex");
  const tidy = html("button", { onclick: () => send({ command: "tidy" }) }, "Tidy");
  const canvas = svg("svg", {
    onpointermove: drag,
    onpointerup: release,
    onpointercancel: () => (state.drag = null),
  });
  const hint = html("p", { class: "hint" });
  const findings = html("div", { class: "findings", "aria-live": "polite" });
  el.append(
    html(
      "div",
      { class: "graphinfo-explorer tex2jax_ignore mathjax_ignore" },
      html("div", { class: "tools" }, presets, orders, hide, add, tidy),
      html("div", { class: "picture" }, canvas, hint),
      findings,
    ),
  );

  function choosePreset() {
    state.chosen = null;
    send({ preset: presets.value });
    presets.selectedIndex = 0;
  }

  function switchMode() {
    state.hiding = !state.hiding;
    state.chosen = null;
    hide.setAttribute("aria-pressed", state.hiding);
    draw();
  }

  function activate(vertex, event) {
    const first = state.chosen;
    state.chosen = null;
    if (state.hiding || event.shiftKey) send({ hide: vertex });
    else if (first === null) state.chosen = vertex;
    else if (first !== vertex) send({ edge: [first, vertex] });
    draw();
  }

  function press(vertex, event) {
    if (event.button !== 0) return;
    event.preventDefault(); // or a shift-click would select notebook cells
    state.drag = { vertex, x: event.clientX, y: event.clientY, to: null, waiting: false };
    canvas.setPointerCapture(event.pointerId);
  }

  function drag(event) {
    const held = state.drag;
    if (!held) return;
    const moved = Math.hypot(event.clientX - held.x, event.clientY - held.y);
    if (!held.to && moved < DRAG_THRESHOLD) return;
    const pointer = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = pointer.matrixTransform(canvas.getScreenCTM().inverse());
    held.to = [x, y];
    // One move at a time is on its way, so that a slow kernel never falls behind.
    if (!held.waiting) send({ move: held.vertex, to: held.to });
    held.waiting = true;
    draw();
  }

  function release(event) {
    const held = state.drag;
    state.drag = null;
    if (held?.to) send({ move: held.vertex, to: held.to });
    else if (held) activate(held.vertex, event);
    else if (state.chosen !== null) activate(state.chosen, {});
  }

  function line(points, [one, other], attributes) {
    const [[x1, y1], [x2, y2]] = [points[one], points[other]];
    return svg("line", { x1, y1, x2, y2, ...attributes });
  }

  function edgeMark(points, [one, other, heavy]) {
    const remove = () => send({ edge: [one, other] });
    return svg(
      "g",
      { class: heavy ? "edge heavy" : "edge", "data-edge": `${one}-${other}`, onclick: remove },
      line(points, [one, other], { class: "target" }),
      line(points, [one, other], { class: "stroke" }),
    );
  }

  function vertexMark([x, y], vertex) {
    const { names, radius, ringed, hidden, size } = view();
    const inside = names.every((name) => name.length <= 2);
    const flags = {
      ringed: ringed.includes(vertex),
      hidden: hidden.includes(vertex),
      chosen: state.chosen === vertex,
      cut: state.cut.includes(vertex),
    };
    const states = Object.keys(flags).filter((flag) => flags[flag]);
    const offset = inside ? 0 : (y < size[1] / 2 ? -1 : 1) * (radius + 15);
    const onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      event.stopPropagation();
      activate(vertex, event);
    };
    return svg(
      "g",
      {
        class: ["vertex", ...states.map((flag) => `is-${flag}`)].join(" "),
        transform: `translate(${x} ${y})`,
        "data-vertex": vertex,
        "aria-label": names[vertex],
        role: "button",
        tabindex: 0,
        onpointerdown: (event) => press(vertex, event),
        onkeydown,
      },
      svg("circle", { class: "ring", r: radius + 2 }),
      svg("circle", { class: "disc", r: radius - 1 }),
      svg("text", { class: inside ? "inside" : "outside", y: offset }, names[vertex]),
    );
  }

  function draw() {
    const { size, regions, shaded, edges, induced } = view();
    const points = [...view().points];
    if (state.drag?.to) points[state.drag.vertex] = state.drag.to;
    const focused = canvas.querySelector(":focus")?.dataset.vertex;
    canvas.setAttribute("viewBox", `0 0 ${size[0]} ${size[1]}`);
    canvas.replaceChildren(
      ...regions.map(({ path, colour }) =>
        svg("path", { class: "region", d: path, fill: colour, stroke: colour }),
      ),
      ...shaded.map((path) => svg("path", { class: "shaded", d: path })),
      ...induced.map((pair) => line(points, pair, { class: "induced" })),
      ...edges.map((edge) => edgeMark(points, edge)),
      ...points.map(vertexMark),
    );
    canvas.querySelector(`[data-vertex="${focused}"]`)?.focus();
    hint.textContent = HINTS[state.hiding ? "hiding" : state.chosen === null ? "idle" : "chosen"];
  }

  function termRow({ kind, name, colour, bits }) {
    const swatch = html("span", { class: `swatch ${kind}`, style: `color: ${colour || "inherit"}` });
    return html("tr", {}, html("td", {}, swatch, kind), html("td", {}, name), html("td", {}, bits));
  }

  function obstructionItem({ text, cut }) {
    const light = (vertices) => () => {
      state.cut = vertices;
      draw();
    };
    return html("li", { onmouseenter: light(cut), onmouseleave: light([]) }, text);
  }

  function update() {
    const now = view();
    if (state.drag) state.drag.waiting = false;
    state.cut = [];
    presets.replaceChildren(...["Preset…", ...now.presets].map((name) => html("option", {}, name)));
    presets.options[0].disabled = true;
    presets.selectedIndex = 0;
    orders.replaceChildren(...now.orders.map((order) => html("option", {}, `Order ${order}`)));
    orders.selectedIndex = now.orders.indexOf(now.order);
    add.hidden = !now.growable;
    const heading = now.obstructions.length ? "Obstructions" : "No obstruction: every atom is complete.";
    findings.replaceChildren(
      html("p", { class: "summary" }, now.summary),
      html("p", { class: "problem" }, now.problem),
      html("p", { class: "hiding" }, now.hiding),
      html("div", { class: "terms" }, html("table", {}, ...now.terms.map(termRow))),
      html("p", { class: "heading" }, now.more ? "The first obstructions" : heading),
      html("ul", {}, ...now.obstructions.map(obstructionItem)),
    );
    draw();
  }

  model.on("change:view", update);
  update();
  return () => model.off("change:view", update);
}

export default { render };
