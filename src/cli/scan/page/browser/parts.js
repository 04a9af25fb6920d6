// What more than one view shows.

import { batchedList, element } from "./dom.js";
import { isInDoubt } from "./model.js";
import { addressOf } from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { Entry, Model } from "./model.js" */
/** @typedef {"bad" | "warn" | "good" | "plain"} Tone */

/** @type {Record<string, string>} */
const PLAIN_WORDS = {
  DanglingOwner: "Dangling owner",
  DataLoss: "Data loss",
  Collateral: "Collateral damage",
  Foreign: "Still in a source",
  InUse: "In use",
  Deleting: "Data deleting",
  Exposed: "Data exposed",
  Unknown: "Data, perhaps exposed",
  Manual: "Data, safe from commits",
};

/** @param {string} code */
export function inWords(code) {
  return PLAIN_WORDS[code] ?? code;
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return element("span", { class: `badge ${tone}` }, text);
}

/**
 * All that is wrong with a subject, or else that nothing is.
 * @param {Entry} entry
 */
export function badges({ subject, problems }) {
  const has = (/** @type {string} */ state) => subject.data.some((card) => card.state === state);
  const all = [
    has("Deleting") && badge("bad", inWords("Deleting")),
    has("Exposed") && badge("warn", inWords("Exposed")),
    has("Unknown") && badge("plain", inWords("Unknown")),
    ...[...problems].map(([type, count]) => badge("bad", `${count} ${inWords(type).toLowerCase()}`)),
    subject.membership === "Gone" && badge("plain", "Deleted"),
    isInDoubt(subject) && badge("plain", "Not fully checked"),
  ].filter(Boolean);
  const isChecked = subject.membership === "Recorded";
  return element("span", { class: "badges" }, all.length > 0 ? all : isChecked && badge("good", "Clean"));
}

/**
 * An object's name, as a link if it has a view of its own.
 * @param {Model} model
 * @param {number} object
 * @param {string} text
 */
export function linked(model, object, text = model.titleOf(object)) {
  const entry = model.byObject.get(object);
  return entry ? element("a", { href: addressOf({ manager: entry.key }) }, text) : text;
}

/**
 * A fold for each kind, whose names are drawn once it is opened.
 * @param {Model} model
 * @param {number[]} objects
 * @param {(object: number) => Child} note
 */
export function foldsByKind(model, objects, note = () => null) {
  const byKind = [...Map.groupBy(objects, (object) => model.kindOf(object))].sort(([a], [b]) => a.localeCompare(b));
  return byKind.map(([kind, members]) => {
    const count = element("span", { class: "count" }, members.length.toLocaleString("en"));
    const fold = element("details", { class: "fold" }, element("summary", {}, kind, count));
    const draw = (/** @type {number} */ object) =>
      element("li", {}, linked(model, object, model.nameOf(object)), note(object));
    fold.addEventListener("toggle", () => fold.append(batchedList("names", members, 200, draw)), { once: true });
    return { fold, members };
  });
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function section(title, ...children) {
  return element("section", {}, element("h2", {}, title), ...children);
}

/** @param {string} text */
export function command(text) {
  return element("pre", {}, element("code", {}, text));
}

/**
 * What couldn't be read. It is on every view, since it limits them all.
 * @param {Content} content
 */
export function gapsNotice({ gaps, objectsRead }) {
  if (gaps.length === 0) return null;
  const title = objectsRead === 0 ? "Nothing could be read" : "Not everything could be read";
  return element(
    "section",
    { class: "card warn gaps" },
    element("h2", {}, title),
    element("p", {}, "There may be problems that this page can't show. These kinds weren't read:"),
    batchedList("plain-list", gaps, 10, (gap) => element("li", {}, gap)),
  );
}
