import { call, find } from "./common.js";

/**
 * @typedef {{name: string, label: string, x: number, y: number}} Agent
 * @typedef {{width: number, height: number, radius: number, directed: boolean, agents: Agent[], links: [number, number][]}} Network
 * @typedef {{label: string, verb: string, fault: object, agent: string}} Choice what a click chooses, and the fault on offer
 */

const spots = find("#spots", SVGSVGElement);
const button = find("#disturb", HTMLButtonElement);

/**
 * Lays unseen shapes over the network's figure, to be clicked.
 * @param {Network} network
 * @param {(name: string) => void} onAgent hears of the chosen agent, or of none
 */
export function layOver(network, onAgent) {
  /**
   * @param {Element} [shape]
   * @param {Choice} [choice]
   */
  function choose(shape, choice) {
    spots.querySelector(".chosen")?.classList.remove("chosen");
    shape?.classList.add("chosen");
    find("#chosen", HTMLElement).textContent = choice?.label ?? (network.agents.length > 0 ? "Click an agent or a link." : "");
    button.hidden = !choice;
    button.textContent = choice?.verb ?? "";
    button.onclick = () => call("fault.add", { fault: JSON.stringify(choice?.fault) });
    onAgent(choice?.agent ?? "");
  }

  /**
   * @param {string} tag
   * @param {Record<string, number>} attributes
   * @param {Choice} choice
   * @returns {Element}
   */
  function spot(tag, attributes, choice) {
    const shape = document.createElementNS(spots.namespaceURI, tag);
    for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, String(value));
    shape.appendChild(document.createElementNS(spots.namespaceURI, "title")).textContent = choice.label;
    shape.addEventListener("click", (event) => {
      event.stopPropagation();
      choose(shape, choice);
    });
    return shape;
  }

  const links = network.links.map(([from, to]) => {
    const [a, b] = [network.agents[from], network.agents[to]];
    const fault = { kind: "cut", links: [[a.name, b.name]], direction: network.directed ? "out" : "both" };
    const label = `link ${a.label} ${network.directed ? "→" : "–"} ${b.label}`;
    return spot("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y }, { label, verb: "Cut", fault, agent: "" });
  });
  const agents = network.agents.map((a) => {
    const fault = { kind: "crash", agents: [a.name] };
    return spot("circle", { cx: a.x, cy: a.y, r: network.radius + 1 }, { label: `agent ${a.label}`, verb: "Crash", fault, agent: a.name });
  });
  spots.setAttribute("viewBox", `0 0 ${network.width} ${network.height}`);
  spots.replaceChildren(...links, ...agents);
  spots.onclick = () => choose();
  choose();
}
