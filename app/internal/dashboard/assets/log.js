import { HTTPError, fetchJSON, call, element, find, notify } from "./common.js";

/**
 * @typedef {{level: string, text: string}} Line
 * @typedef {{lines: Line[], next: number, more: boolean}} Lines
 */

const keptLines = 300;
const form = find("#filter", HTMLFormElement);
const pane = find("#log", HTMLElement);

/** How far the log has been read under the present filter. A new filter gets a new object. */
let place = { offset: 0, reading: false };

/** The pane stays at its end, also when its height changes, until the reader scrolls up. */
let following = true;
let scrolledTo = 0;

/** @returns {Record<string, string>} */
function filter() {
  return Object.fromEntries([...new FormData(form)].map(([key, value]) => [key, String(value)]));
}

/** @param {Line[]} lines */
function append(lines) {
  if (lines.length === 0) return;
  pane.append(...lines.map((line) => element("div", line.text, line.level)));
  while (pane.childElementCount > keptLines) pane.firstElementChild?.remove();
  follow();
}

function follow() {
  if (following) pane.scrollTop = pane.scrollHeight;
}

/** Reads up to the end of the log. */
export async function readLog() {
  const mine = place;
  if (mine.reading) return;
  mine.reading = true;
  try {
    for (let more = true; more; ) {
      /** @type {Lines} */
      const answer = await fetchJSON("logs", { ...filter(), offset: String(mine.offset) });
      if (mine !== place) return;
      append(answer.lines);
      mine.offset = answer.next;
      more = answer.more;
    }
    notify("filter");
  } catch (error) {
    if (error instanceof HTTPError && error.status === 400 && mine === place) notify("filter", error.message);
  } finally {
    mine.reading = false;
  }
}

/** Reads the log again from its start. */
function restartLog() {
  if (form.hidden) return;
  place = { offset: 0, reading: false };
  following = true;
  pane.replaceChildren();
  readLog();
}

/**
 * Shows the lines of the agent or the host that is chosen, or else those of all.
 * @param {import("./network.js").Choice | undefined} choice
 * @param {boolean} everyRound
 */
export function showChoice(choice, everyRound) {
  find("[name=agent]", HTMLInputElement, form).value = choice?.agent ?? "";
  find("[name=host]", HTMLInputElement, form).value = String(choice?.host ?? "");
  find("[name=level]", HTMLSelectElement, form).value = choice?.agent && everyRound ? "debug" : "info";
  restartLog();
}

/**
 * Shows the end of the log of a command that has exited, and so can filter no more.
 * @param {Line[]} [lines]
 */
export function showLastLines(lines) {
  place = { offset: 0, reading: true };
  form.hidden = true;
  notify("filter");
  notify("logs.trace");
  if (!lines) return;
  pane.replaceChildren();
  append(lines);
}

/** Keeps the filter's agent logging every round, for as long as this is called. */
export function renewTrace() {
  const { agent, level } = filter();
  if (agent && level === "debug") call("logs.trace", [agent]);
  else notify("logs.trace");
}

pane.addEventListener("scroll", () => {
  const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 20;
  following = atEnd || (following && pane.scrollTop >= scrolledTo);
  scrolledTo = pane.scrollTop;
});
new ResizeObserver(follow).observe(pane);
form.addEventListener("input", restartLog);
form.addEventListener("submit", (event) => event.preventDefault());
