import { element, find } from "./common.js";
import { Curves } from "./curves.js";

/** @type {WeakMap<HTMLElement, Curves>} */
const curves = new WeakMap();

/**
 * Shows a figure in the section of its name. One that the page has no place for goes at the end.
 * @param {import("./curves.js").Drawing} drawing
 */
export function showDrawing(drawing) {
  let section = document.getElementById(drawing.name);
  if (!section) {
    section = Object.assign(element("section", "", "extra"), { id: drawing.name });
    section.append(element("h2", ""), element("div", "", "drawing"), element("p", "", "caption"));
    // A task's own curves belong beside the network, where there is no learning curve.
    const stand = find("#learning-curve", HTMLElement);
    if (drawing.curves && stand.hidden && !stand.nextElementSibling?.matches(".extra")) stand.after(section);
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

/** Takes away the figures of one run, before those of the next. */
export function clearDrawings() {
  document.querySelectorAll(".extra").forEach((section) => section.remove());
  find("#learning-curve", HTMLElement).hidden = true;
}
