import { element, find } from "./common.js";

/**
 * Says that the command has ended, and links to the copy of the report that it sent.
 * @param {string | undefined} html
 * @param {string} folder
 */
export function offerReport(html, folder) {
  const banner = find("#ended", HTMLElement);
  banner.replaceChildren("The run has ended. ");
  if (html) {
    const report = new DOMParser().parseFromString(html, "text/html");
    // The files that it links to are not in the copy.
    report.querySelectorAll("h2 small").forEach((formats) => formats.remove());
    report.querySelectorAll("a").forEach((link) => link.replaceWith(...link.childNodes));
    const copy = new Blob(["<!DOCTYPE html>", report.documentElement.outerHTML], { type: "text/html;charset=utf-8" });
    banner.append(Object.assign(element("a", "Open the report"), { href: URL.createObjectURL(copy), target: "_blank" }), ". ");
  }
  banner.append("To zoom and to search the log: ", element("code", `psimesh view ${folder}`));
  banner.hidden = false;
}
