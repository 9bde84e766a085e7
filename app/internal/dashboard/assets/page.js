import { HTTPError, fetchJSON, call, element, fill, find, notify } from "./common.js";
import { clearDrawings, showDrawings } from "./figures.js";
import { readLog, renewTrace, showChoice, showLastLines } from "./log.js";
import { drawHotspots, showAgents } from "./network.js";
import { offerReport } from "./report.js";

/**
 * @typedef {import("./curves.js").Drawing} Drawing
 * @typedef {import("./network.js").Network} Network
 * @typedef {{version: number, drawings: Drawing[]}} Figures
 * @typedef {{headline: string, share: number, table: string[][]}} Comparison
 * @typedef {object} State
 * @property {string} title
 * @property {string} folder
 * @property {boolean} live
 * @property {string} headline
 * @property {string} [cause]
 * @property {{label: string, text: string, tone: string}[]} rows
 * @property {{name: string, text: string}[]} faults
 * @property {import("./network.js").Agents} agents
 * @property {Comparison} [comparison]
 * @property {string} [report]
 * @property {number} round
 * @property {number} [rounds]
 * @property {number} rounds_per_second
 * @property {boolean} paused
 * @typedef {{state: State, network: Network, drawings: Drawing[], log?: import("./log.js").Line[], report?: string, folder: string}} Results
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
/** Set once the command has handed over its results, and gone. */
let ended = false;
let awaitingResults = false;

/** @param {State} now */
function showState(now) {
  state = now;
  document.title = `${now.title} · psimesh`;
  document.body.classList.toggle("running", now.live);
  find("#title", HTMLElement).textContent = now.title;
  find("#headline", HTMLElement).textContent = now.headline;
  find("#pause", HTMLElement).textContent = now.paused ? "Continue" : "Pause";
  if (now.rounds) find("#progress", HTMLProgressElement).value = now.round / now.rounds;
  Object.assign(find("#cause", HTMLElement), { textContent: now.cause ?? "", hidden: !now.cause });
  Object.assign(find("#report", HTMLAnchorElement), { href: now.report ?? "", hidden: !now.report });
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
  showAgents(now.agents);
  showComparison(now.comparison);
}

/** @param {Comparison} [comparison] */
function showComparison(comparison) {
  find("#comparison", HTMLElement).hidden = !comparison;
  if (!comparison) return;
  find("#comparison progress", HTMLProgressElement).value = comparison.share;
  find("#comparison .caption", HTMLElement).textContent = comparison.headline;
  fill("#comparison table", comparison.table, (cells, row) => {
    const line = element("tr", "");
    line.append(...cells.map((cell) => element(row === 0 ? "th" : "td", cell)));
    return line;
  });
}

/**
 * Clears the page for another run, such as the next case of a comparison.
 * @param {Network} network
 */
function begin(network) {
  clearDrawings();
  drawHotspots(network, (choice) => showChoice(choice, (state?.rounds_per_second ?? 0) <= tracedSpeed));
}

/** @param {Figures} figures */
function showFigures(figures) {
  version = figures.version;
  showDrawings(figures.drawings);
}

async function refresh() {
  /** @type {State} */
  const now = await fetchJSON("state");
  const another = now.folder !== state?.folder;
  /** @type {[Network | undefined, Figures]} */
  const [network, figures] = await Promise.all([another ? fetchJSON("network") : undefined, fetchJSON("figures", { have: String(another ? 0 : version) })]);
  if (ended) return;
  if (network) begin(network);
  showState(now);
  showFigures(figures);
  if (now.live) renewTrace();
  readLog();
}

/** Keeps a request open, which the command answers as it exits. */
async function awaitResults() {
  if (awaitingResults) return;
  awaitingResults = true;
  /** @type {Results | null | undefined} */
  let results = null;
  while (results === null) results = await fetchJSON("ending").catch(() => undefined);
  awaitingResults = false;
  if (results) showResults(results);
}

/** @param {Results} results */
function showResults(results) {
  ended = true;
  document.body.classList.add("ended");
  if (results.state.folder !== state?.folder) begin(results.network);
  showState(results.state);
  showDrawings(results.drawings);
  showLastLines(results.log);
  notify("server");
  offerReport(results.report, results.folder);
}

/** @param {unknown} error */
function showConnectionError(error) {
  if (ended) return;
  // The server is between two runs, or is writing the results.
  if (error instanceof HTTPError && error.status === 503 && state) return;
  document.body.classList.remove("running");
  notify("filter");
  if (error instanceof HTTPError) notify("server", error.message);
  else notify("server", state ? `The run has ended, or is out of reach. To see all of it: psimesh view ${state.folder}` : "The server does not answer.");
}

/** Follows a run until it is shown whole. A hidden tab only waits for the end. */
async function poll() {
  while (!ended && (!state || state.live || state.headline === "running")) {
    if (!document.hidden) await refresh().then(() => notify("server"), showConnectionError);
    if (!ended && (!state || state.live)) awaitResults();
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
