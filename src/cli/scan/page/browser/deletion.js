// What deleting a manager would remove.

import { batchedList, element, sentence } from "./dom.js";
import { badge, command, foldsByKind, inWords, section } from "./parts.js";

/** @import { Model } from "./model.js" */

const DANGERS = ["DataLoss", "Collateral", "Unmanaged"];

/**
 * @param {Model} model
 * @param {Deletion} deletion
 */
export function deletionView(model, deletion) {
  const limits = deletion.estimate
    ? "This is an estimate: it doesn't look into Pods, or into Helm's stored manifests. Before you delete, ask the live cluster:"
    : "There are too many nested managers to work this out for each of them here. Ask the live cluster:";
  return [
    ...(deletion.estimate ? estimated(model, deletion.estimate) : []),
    section("For the exact answer", element("p", {}, limits), command(deletion.command)),
  ];
}

/**
 * @param {Model} model
 * @param {Estimate} estimate
 */
function estimated(model, { headline, dangers, worthALook, others, assumptions }) {
  const listed = others.map(({ title, objects }) => {
    const folds = foldsByKind(model, objects).map(({ fold }) => element("li", {}, fold));
    return section(title, element("ul", { class: "folds" }, folds));
  });
  const assumed = assumptions.map((assumption) => element("li", {}, sentence(assumption)));
  return [
    element("p", { class: `card headline ${dangers.length > 0 ? "bad" : "plain"}` }, headline),
    explained("Look at these first", dangers),
    explained("Worth a look", worthALook),
    ...listed,
    assumed.length > 0 && section("Assumed", element("ul", { class: "plain-list" }, assumed)),
  ];
}

/**
 * @param {string} title
 * @param {Explained[]} items
 */
function explained(title, items) {
  const draw = (/** @type {Explained} */ { title, outcome, flags, message }) => {
    const telling = flags.filter((flag) => flag !== "Data" || !flags.includes("DataLoss"));
    const words = [outcome, ...telling].map((word) => badge(DANGERS.includes(word) ? "bad" : "plain", inWords(word)));
    const heading = element("h3", {}, title, element("span", { class: "badges" }, words));
    return element("li", { class: "card" }, heading, element("p", {}, sentence(message)));
  };
  return items.length > 0 && section(title, batchedList("cards", items, 20, draw));
}
