/** @type {Map<string, string>} What is wrong, by who said so. */
const notices = new Map();

/**
 * Finds an element that the page is known to hold.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * Makes an element that holds plain text.
 * @param {string} tag
 * @param {string} text
 * @param {string} [className]
 * @returns {HTMLElement}
 */
export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/**
 * Makes an element of a drawing.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @returns {SVGElement}
 */
export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  return made;
}

/**
 * Fills an element only if its items have changed, so that no click or selection is lost.
 * @template T
 * @param {string} selector
 * @param {T[]} items
 * @param {(item: T, place: number) => HTMLElement} make
 */
export function fill(selector, items, make) {
  const parent = find(selector, HTMLElement);
  if (parent.dataset.items === JSON.stringify(items)) return;
  parent.dataset.items = JSON.stringify(items);
  parent.replaceChildren(...items.map(make));
}

/**
 * Shows a message, or with none takes back the last on that topic.
 * @param {string} topic
 * @param {string} [message]
 */
export function notify(topic, message) {
  if (message) notices.set(topic, message.trim());
  else if (!notices.delete(topic)) return;
  const notice = find("#notice", HTMLElement);
  notice.textContent = [...notices.values()].join("\n");
  notice.hidden = notices.size === 0;
}

/** What the server said when it turned a request down. */
export class HTTPError extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Asks the server about this page's run.
 * @param {string} path
 * @param {Record<string, string>} [query] empty values are left out
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function fetchJSON(path, query = {}, options = {}) {
  const search = new URLSearchParams(location.search);
  for (const [key, value] of Object.entries(query)) if (value) search.set(key, value);
  const response = await fetch(`${path}?${search}`, options);
  if (!response.ok) throw new HTTPError(await response.text(), response.status);
  return response.json();
}

/**
 * Has the run do something, and shows why if it does not.
 * @param {string} name
 * @param {unknown} request
 * @returns {Promise<void>}
 */
export async function call(name, request) {
  try {
    await fetchJSON(`call/${name}`, {}, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) });
    notify(name);
  } catch (error) {
    notify(name, error instanceof HTTPError ? error.message : "The run does not answer.");
  }
}
