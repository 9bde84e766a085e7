import { element, find } from "./common.js";
import { Curves } from "./curves.js";

/** @type {WeakMap<HTMLElement, Curves>} */
const curves = new WeakMap();

/**
 * Shows a figure in the section of its name. One that the page has no place for goes at the end.
 * @param {import("./curves.js").Drawing} drawing
 */
function showDrawing(drawing) {
  let section = [...document.querySelectorAll("section")].find((s) => s.dataset.figure === drawing.name);
  if (!section) {
    section = element("section", "", "extra");
    section.dataset.figure = drawing.name;
    if (!document.getElementById(drawing.name)) section.id = drawing.name; // a task may call its figure anything
    section.append(element("h2", ""), element("div", "", "drawing"), element("p", "", "caption"));
    // A task's own curves belong beside the network, where there is no learning curve.
    const anchor = find("#learning-curve", HTMLElement);
    if (drawing.curves && anchor.hidden && !anchor.nextElementSibling?.matches(".extra")) anchor.after(section);
    else find("main", HTMLElement).append(section);
  }
  section.hidden = false;
  section.classList.toggle("wide", drawing.wide);
  find("h2", HTMLElement, section).textContent = drawing.title;
  find(".caption:not(.tip *)", HTMLElement, section).textContent = drawing.caption;
  if (drawing.curves) {
    if (!curves.has(section)) curves.set(section, new Curves(section));
    curves.get(section)?.update(drawing);
  } else {
    find(".drawing", HTMLElement, section).innerHTML = drawing.svg; // the server has escaped all text in it
  }
}

/** @param {import("./curves.js").Drawing[]} drawings */
export function showDrawings(drawings) {
  const names = drawings.map((drawing) => drawing.name);
  // They come together, until a task's own curves take the learning curve's place.
  if (names.includes("network")) find("#learning-curve", HTMLElement).hidden = !names.includes("learning-curve");
  drawings.forEach(showDrawing);
}

/** Takes away the figures of one run, before those of the next. */
export function clearDrawings() {
  document.querySelectorAll(".extra").forEach((section) => section.remove());
}
