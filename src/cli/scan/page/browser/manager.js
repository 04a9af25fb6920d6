// One manager: its findings, its data and its neighbourhood, or what deleting it would remove.

import { deletionView } from "./deletion.js";
import { batchedList, element, sentence } from "./dom.js";
import { badge, badges, command, gapsNotice, inWords, linked, section } from "./parts.js";
import { picture } from "./picture.js";
import { addressOf } from "./route.js";

/** @import { Entry, Model } from "./model.js" */
/** @import { Route } from "./route.js" */

/**
 * @param {Model} model
 * @param {Route} route
 */
export function managerView(model, route) {
  const back = element("a", { href: "#", class: "back" }, "All managers");
  const entry = model.byKey.get(route.manager ?? "");
  if (!entry) return [back, element("h1", {}, `This scan has no ${route.manager}`)];
  const { subject } = entry;
  const deletion = route.view === "deletion" && subject.deletion;
  const labels = Object.entries(subject.labels).map(([key, value]) => `${key}: ${value}`);
  const facts = [subject.tool, subject.namespace && `namespace ${subject.namespace}`, ...labels].filter(Boolean);
  return [
    back,
    element("h1", {}, element("span", { class: "muted" }, `${entry.kind} `), entry.name),
    element("p", { class: "lead facts" }, facts.join(" · "), badges(entry)),
    subject.deletion && tabs(entry, Boolean(deletion)),
    gapsNotice(model.content),
    ...(deletion ? deletionView(model, deletion) : presentState(model, entry)),
  ];
}

/**
 * @param {Entry} entry
 * @param {boolean} showsDeletion
 */
function tabs({ key }, showsDeletion) {
  const tab = (/** @type {string} */ view, /** @type {string} */ text, /** @type {boolean} */ isShown) =>
    element("a", { href: addressOf({ manager: key, view }), "aria-current": isShown ? "page" : "false" }, text);
  const both = [tab("", "As it is", !showsDeletion), tab("deletion", "If it is deleted", showsDeletion)];
  return element("nav", { class: "tabs", "aria-label": "Views" }, both);
}

/**
 * @param {Model} model
 * @param {Entry} entry
 */
function presentState(model, entry) {
  const { whyUnchecked, findings, data, tool } = entry.subject;
  const groups = batchedList("cards", findings, 10, (group) => findingCard(model, group));
  return [
    whyUnchecked && element("p", { class: "card warn" }, "Its list wasn't checked. ", sentence(whyUnchecked)),
    data.length > 0 && section("Data at risk", batchedList("cards", data, 5, dataCard)),
    findings.length > 0 && section("Findings", groups),
    tool && section("Around it", picture(model, entry)),
  ];
}

/**
 * @param {Model} model
 * @param {FindingGroup} group
 */
function findingCard(model, { type, isProblem, reason, message, items }) {
  const relation = type === "DanglingOwner" ? ", owner " : ", also ";
  const draw = (/** @type {FindingGroup["items"][number]} */ { object, related }) => {
    const others = related.flatMap((other) => [relation, linked(model, other)]);
    return element("li", {}, linked(model, object), element("span", { class: "muted" }, others));
  };
  const heading = element("h3", {}, badge(isProblem ? "bad" : "plain", inWords(type)), element("small", {}, reason));
  const advice = element("p", {}, sentence(message));
  return element("li", { class: "card" }, heading, advice, batchedList("names", items, 20, draw));
}

/** @param {DataCard} card */
function dataCard({ title, state, meaning, warnings, fix }) {
  const tone = state === "Deleting" ? "bad" : state === "Exposed" ? "warn" : "plain";
  const pairs = warnings.flatMap(([when, advice]) => [element("dt", {}, when), element("dd", {}, sentence(advice))]);
  return element(
    "li",
    { class: "card" },
    element("h3", {}, badge(tone, inWords(state)), title),
    element("p", {}, meaning),
    pairs.length > 0 && element("dl", {}, pairs),
    fix.flatMap((line) => [element("p", {}, "To have the volume outlive its claim:"), command(line)]),
  );
}
