import { fetchJSON, element, find, shape } from "./common.js";

/**
 * @typedef {{x: number, y: number, at: string, value: string}} Reading
 * @typedef {{name: string, colour: string, readings: Reading[]}} Line
 * @typedef {{left: number, right: number, top: number, bottom: number, from: number, to: number, log: boolean, y_label: string, lines: Line[]}} Frame
 * @typedef {{name: string, title: string, caption: string, wide: boolean, svg: string, curves: boolean, unit?: string, frame?: Frame}} Drawing
 */

/** A shorter drag, in the figure's points, is a click. */
const shortestDrag = 4;
/** A line that has no point this near to the pointer is left out of the readings. */
const reach = 12;

/**
 * @param {Reading[]} readings
 * @param {number} x
 * @returns {Reading | undefined}
 */
function nearest(readings, x) {
  if (readings.length === 0 || x < readings[0].x - reach || x > readings[readings.length - 1].x + reach) return undefined;
  return readings.reduce((best, reading) => (Math.abs(reading.x - x) < Math.abs(best.x - x) ? reading : best));
}

/**
 * Returns the X axis's value at a place.
 * @param {Frame} frame
 * @param {number} x
 */
function valueAt(frame, x) {
  const share = (x - frame.left) / (frame.right - frame.left);
  return frame.log ? frame.from * (frame.to / frame.from) ** share : frame.from + share * (frame.to - frame.from);
}

/** A figure of curves, which can be pointed at, zoomed by a drag, and drawn against time. The server draws each view. */
export class Curves {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.holder = find(".drawing", HTMLElement, section);
    /** @type {Record<string, string>} What the reader has chosen: unit, from and to. */
    this.view = {};
    /** @type {Frame | undefined} */
    this.frame = undefined;
    /** @type {PointerEvent | undefined} */
    this.pointer = undefined;
    /** @type {number | undefined} */
    this.dragStart = undefined;
    this.requests = 0;
    this.tools = element("span", "", "tools");
    this.hint = this.tools.appendChild(element("span", "drag to zoom", "hint"));
    this.reset = this.tool("Reset zoom", () => this.choose({ unit: this.view.unit ?? "" }));
    this.units = ["rounds", "seconds"].map((unit) => this.tool(unit, () => this.choose({ unit })));
    section.prepend(this.tools);
    this.holder.classList.add("curves");
    this.listen();
  }

  /**
   * @param {string} text
   * @param {() => void} action
   */
  tool(text, action) {
    return this.tools.appendChild(Object.assign(element("button", text), { onclick: action, hidden: true }));
  }

  listen() {
    const holder = this.holder;
    holder.onpointerenter = () => this.frame ?? this.load();
    holder.onpointermove = (event) => this.point(event);
    holder.onpointerleave = () => this.point(undefined);
    holder.onpointerdown = (event) => {
      if (event.button !== 0 || !connected()) return;
      holder.setPointerCapture(event.pointerId);
      this.dragStart = this.place(event);
    };
    holder.onpointerup = (event) => this.endDrag(this.place(event));
    holder.onpointercancel = () => this.endDrag(undefined);
    holder.ondblclick = () => this.reset.click();
  }

  /** @param {Drawing} drawing the figure as all tabs get it */
  update(drawing) {
    if (drawing.frame) this.view = {};
    if (!drawing.frame && (this.pointer || this.view.unit || this.view.to)) this.load();
    else this.show(drawing);
  }

  /** @param {Record<string, string>} view */
  choose(view) {
    this.view = view;
    this.load();
  }

  async load() {
    const mine = ++this.requests;
    /** @type {Drawing | undefined} */
    const drawing = await fetchJSON("curves", { name: this.section.dataset.figure ?? "", ...this.view }).catch(() => undefined); // polling tells of a server that has gone
    if (drawing && mine === this.requests) this.show(drawing);
  }

  /** @param {Drawing} drawing */
  show(drawing) {
    this.requests++;
    this.holder.innerHTML = drawing.svg; // the server has escaped all text in it
    this.frame = drawing.frame;
    this.reset.hidden = !this.view.to;
    this.hint.hidden = !this.reset.hidden;
    for (const button of this.units) {
      button.hidden = !drawing.unit;
      button.setAttribute("aria-pressed", String(button.textContent === drawing.unit));
    }
    this.point(this.pointer);
  }

  /**
   * Returns where on the X axis a pointer is, in the figure's points.
   * @param {PointerEvent} event
   */
  place(event) {
    const toScreen = this.holder.querySelector("svg")?.getScreenCTM();
    if (!toScreen || !this.frame) return undefined;
    return Math.min(Math.max((event.clientX - toScreen.e) / toScreen.a, this.frame.left), this.frame.right);
  }

  /** @param {number | undefined} end */
  endDrag(end) {
    const { frame, dragStart: start } = this;
    this.dragStart = undefined;
    this.point(this.pointer);
    if (!frame || start === undefined || end === undefined || Math.abs(end - start) < shortestDrag) return;
    const [left, right] = [Math.min(start, end), Math.max(start, end)];
    if (!frame.lines.some((line) => line.readings.filter((r) => left <= r.x && r.x <= right).length > 1)) return;
    this.choose({ unit: this.view.unit ?? "", from: String(valueAt(frame, left)), to: String(valueAt(frame, right)) });
  }

  /** @param {PointerEvent | undefined} event */
  point(event) {
    this.pointer = event;
    this.holder.querySelectorAll(".cursor, .tip").forEach((old) => old.remove());
    const x = event && this.place(event);
    if (!event || x === undefined || !this.frame) return;
    const { top, bottom, lines } = this.frame;
    const cursor = find("svg", SVGSVGElement, this.holder).appendChild(shape("g", { class: "cursor" }));
    if (this.dragStart !== undefined) {
      cursor.append(shape("rect", { x: Math.min(x, this.dragStart), y: top, width: Math.abs(x - this.dragStart), height: bottom - top }));
    }
    cursor.append(shape("line", { x1: x, x2: x, y1: top, y2: bottom }));
    const found = lines.flatMap((line) => [nearest(line.readings, x)].flatMap((reading) => (reading ? [{ line, reading }] : [])));
    cursor.append(...found.map(({ line, reading }) => shape("circle", { cx: reading.x, cy: reading.y, r: 2.5, fill: line.colour })));
    if (found.length > 0) this.showTooltip(event, found);
  }

  /**
   * @param {PointerEvent} event
   * @param {{line: Line, reading: Reading}[]} found
   */
  showTooltip(event, found) {
    const together = found.every(({ reading }) => reading.at === found[0].reading.at);
    const tip = this.holder.appendChild(element("div", "", "tip"));
    tip.append(element("div", `${this.frame?.y_label}${together ? ` at ${found[0].reading.at}` : ""}`, "caption"));
    for (const { line, reading } of found) {
      const swatch = element("i", "", "swatch");
      swatch.style.background = line.colour;
      tip.appendChild(element("div", "")).append(swatch, element("b", reading.value), ` ${line.name}${together ? "" : ` (${reading.at})`}`);
    }
    const gap = 14;
    const left = event.clientX + gap + tip.offsetWidth < innerWidth ? event.clientX + gap : event.clientX - gap - tip.offsetWidth;
    tip.style.left = `${Math.max(left, 0)}px`;
    // Curves mostly fall, so the top hides least.
    tip.style.top = `${Math.max(this.holder.getBoundingClientRect().top + 2 * gap, 0)}px`;
  }
}

/** Reports whether a server is there to draw another view. */
function connected() {
  return !document.body.classList.contains("ended");
}
