import { call, element, fill, find, shape } from "./common.js";

/**
 * @typedef {{name: string, label: string, x: number, y: number}} Spot
 * @typedef {{width: number, height: number, radius: number, directed: boolean, agents: Spot[], links: [number, number][]}} Network
 * @typedef {{name: string, label: string, host: number, error: string}} Agent
 * @typedef {{number: number, agents: string, error: string, trouble: string}} Host
 * @typedef {{host_count: number, hosts?: Host[], worst?: Agent[], each?: Agent[]}} Agents
 * @typedef {{label: string, verb?: string, fault?: object, agent?: string, host?: number}} Choice what a click chooses, and the fault on offer
 */

const spots = find("#spots", SVGSVGElement);
const button = find("#disturb", HTMLButtonElement);
const byHost = find("#by-host", HTMLInputElement);
const hostColours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#7b4ea3"];

/** @type {Map<string, SVGElement>} The circle over each agent, by name. */
let circles = new Map();
/** @type {Agents} */
let agents = { host_count: 1 };
/** @type {Choice | undefined} */
let chosen;
/** @type {(choice?: Choice) => void} */
let onChoice = () => {};

/** @param {number} host */
const colourOf = (host) => hostColours[host % hostColours.length];

/**
 * @param {{name: string, label: string}} agent
 * @returns {Choice}
 */
function agentChoice({ name, label }) {
  return { label: `agent ${label}`, verb: "Crash", fault: { kind: "crash", agents: [name] }, agent: name };
}

/**
 * @param {Choice} [choice]
 * @param {Element} [spot]
 */
function choose(choice, spot) {
  chosen = choice;
  spots.querySelector(".chosen")?.classList.remove("chosen");
  spot?.classList.add("chosen");
  button.hidden = !choice?.fault;
  button.textContent = choice?.verb ?? "";
  button.onclick = () => call("fault.add", { fault: JSON.stringify(choice?.fault) });
  showChoice();
  onChoice(choice);
}

/** Names what is chosen, and rings the agents of its host, or of every host. */
function showChoice() {
  const agent = [...(agents.each ?? []), ...(agents.worst ?? [])].find((a) => a.name === chosen?.agent);
  const facts = [chosen?.label, agent && agents.hosts && `host ${agent.host}`, agent?.error];
  find("#chosen", HTMLElement).textContent = facts.filter(Boolean).join(", ") || (circles.size > 0 ? "Click an agent or a link." : "");
  for (const { name, host } of agents.each ?? []) {
    const ringed = chosen?.host === undefined ? byHost.checked : chosen.host === host;
    circles.get(name)?.style.setProperty("--ring", ringed ? colourOf(host) : "transparent");
  }
}

/**
 * Lays invisible shapes over the network's figure, to be clicked.
 * @param {Network} network
 * @param {(choice?: Choice) => void} listener hears of what is chosen
 */
export function drawHotspots(network, listener) {
  /**
   * @param {string} tag
   * @param {Record<string, number>} attributes
   * @param {Choice} choice
   */
  function spot(tag, attributes, choice) {
    const made = shape(tag, attributes);
    made.appendChild(shape("title", {})).textContent = choice.label;
    made.addEventListener("click", (event) => {
      event.stopPropagation();
      choose(choice, made);
    });
    return made;
  }

  const links = network.links.map(([from, to]) => {
    const [a, b] = [network.agents[from], network.agents[to]];
    const fault = { kind: "cut", links: [[a.name, b.name]], direction: network.directed ? "out" : "both" };
    const label = `link ${a.label} ${network.directed ? "→" : "–"} ${b.label}`;
    return spot("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y }, { label, verb: "Cut", fault });
  });
  circles = new Map(network.agents.map((a) => [a.name, spot("circle", { cx: a.x, cy: a.y, r: network.radius + 1 }, agentChoice(a))]));
  spots.setAttribute("viewBox", `0 0 ${network.width} ${network.height}`);
  spots.replaceChildren(...links, ...circles.values());
  onChoice = listener;
  choose();
}

/**
 * Makes a button that answers when it is pressed, since it may be replaced before it is released.
 * @param {(string | Node)[]} content
 * @param {() => void} action
 */
function chip(content, action) {
  const made = element("button", "");
  made.append(...content);
  made.onpointerdown = action;
  made.onclick = (event) => event.detail === 0 && action(); // by the keyboard
  return made;
}

/** @param {Host} host */
function hostChip(host) {
  const swatch = element("i", "", "swatch");
  swatch.style.background = colourOf(host.number);
  const label = `host ${host.number}`;
  const toggle = () => choose(chosen?.host === host.number ? undefined : { label: `${label}, ${host.agents}`, host: host.number });
  return chip([swatch, `${label} `, host.trouble ? element("b", host.trouble, "bad") : element("small", host.error || host.agents)], toggle);
}

/**
 * Lists the hosts, and the agents with the largest errors.
 * @param {Agents} now
 */
export function showAgents(now) {
  agents = now;
  const { hosts = [], worst = [] } = now;
  find("#hosts", HTMLElement).hidden = hosts.length === 0;
  find("#worst", HTMLElement).hidden = worst.length === 0;
  find("#hosts label", HTMLElement).hidden = circles.size === 0;
  find("#hosts .caption", HTMLElement).textContent = hosts.length < now.host_count ? `Worst of ${now.host_count} hosts` : "Hosts";
  fill("#hosts .chips", hosts, hostChip);
  fill("#worst .chips", worst, (a) => chip([element("b", a.label), ": ", element("small", a.error)], () => choose(agentChoice(a), circles.get(a.name))));
  showChoice();
}

spots.onclick = () => choose();
byHost.onchange = showChoice;
