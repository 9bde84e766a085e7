import { Refusal, ask, call, element, find, notify } from "./common.js";
import { readLog, renewTrace, showAgent } from "./log.js";
import { layOver } from "./network.js";

/**
 * @typedef {{name: string, title: string, caption: string, wide: boolean, svg: string}} Drawing
 * @typedef {object} State
 * @property {string} title
 * @property {string} folder
 * @property {boolean} live
 * @property {string} headline
 * @property {{label: string, text: string, tone: string}[]} rows
 * @property {{name: string, text: string}[]} faults
 * @property {number} round
 * @property {number} [rounds]
 * @property {number} rounds_per_second
 * @property {boolean} paused
 */

const pollMilliseconds = 1000;
/** Above this many rounds a second, a click does not start a line for each. */
const tracedSpeed = 500;

/** @type {State | undefined} */
let state;
/** The version of the figures on show. */
let version = 0;
/** @type {(value?: unknown) => void} Ends the wait between two polls. */
let wake = () => {};

/** @param {Drawing} drawing */
function showDrawing(drawing) {
  let section = document.getElementById(drawing.name);
  if (!section) {
    section = Object.assign(element("section", "", "extra"), { id: drawing.name });
    section.append(element("h2", ""), element("div", "", "drawing"), element("p", "", "caption"));
    find("main", HTMLElement).append(section);
  }
  section.classList.toggle("wide", drawing.wide);
  find("h2", HTMLElement, section).textContent = drawing.title;
  find(".caption", HTMLElement, section).textContent = drawing.caption;
  // The server has drawn this, and escaped all text in it.
  find(".drawing", HTMLElement, section).innerHTML = drawing.svg;
}

/**
 * Fills an element only if its items have changed, so that no click or selection is lost.
 * @template T
 * @param {string} selector
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} make
 */
function fill(selector, items, make) {
  const parent = find(selector, HTMLElement);
  if (parent.dataset.items === JSON.stringify(items)) return;
  parent.dataset.items = JSON.stringify(items);
  parent.replaceChildren(...items.map(make));
}

/** @param {State} now */
function showState(now) {
  state = now;
  document.title = `${now.title} · psimesh`;
  document.body.classList.toggle("running", now.live);
  find("#title", HTMLElement).textContent = now.title;
  find("#headline", HTMLElement).textContent = now.headline;
  find("#pause", HTMLElement).textContent = now.paused ? "Continue" : "Pause";
  if (now.rounds) find("#progress", HTMLProgressElement).value = now.round / now.rounds;
  fill("#facts", now.rows, (row) => {
    const line = element("tr", "");
    line.append(element("th", row.label), element("td", row.text, row.tone));
    return line;
  });
  fill("#faults", now.faults, (fault) => {
    const line = element("li", fault.text);
    line.appendChild(element("button", "End")).onclick = () => act("fault.rm", { names: [fault.name] });
    return line;
  });
}

/**
 * Clears the page for another run, such as the next case of a comparison.
 * @param {import("./network.js").Network} network
 */
function begin(network) {
  version = 0;
  document.querySelectorAll(".extra").forEach((section) => section.remove());
  layOver(network, (name) => showAgent(name, (state?.rounds_per_second ?? 0) <= tracedSpeed));
}

/** @param {{version: number, drawings: Drawing[]}} figures */
function showFigures(figures) {
  version = figures.version;
  figures.drawings.forEach(showDrawing);
}

async function refresh() {
  /** @type {State} */
  const now = await ask("state");
  if (now.folder !== state?.folder) begin(await ask("network"));
  showState(now);
  if (now.live) renewTrace();
  readLog();
  showFigures(await ask("figures", { have: String(version) }));
}

/** @param {unknown} error */
function showAbsence(error) {
  document.body.classList.remove("running");
  notify("filter");
  if (state) notify("server", `The run has ended, or is out of reach. To see all of it: psimesh view ${state.folder}`);
  else notify("server", error instanceof Refusal ? error.message : "The server does not answer.");
}

/** Follows a run until it is shown whole. A hidden tab asks for nothing. */
async function poll() {
  while (!state || state.live || state.headline === "running") {
    if (!document.hidden) await refresh().then(() => notify("server"), showAbsence);
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, pollMilliseconds);
    });
  }
}

/**
 * @param {string} name
 * @param {unknown} request
 */
async function act(name, request) {
  await call(name, request);
  wake();
}

find("#pause", HTMLElement).onclick = () => act("pause", !state?.paused);
find("#add", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const form = new FormData(find("#add", HTMLFormElement));
  act("fault.add", { fault: form.get("fault"), rounds: Number(form.get("rounds")) });
};
document.addEventListener("visibilitychange", () => wake());
poll();
