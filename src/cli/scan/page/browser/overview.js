// The first view: totals, and a searchable list of managers.

import { batchedList, counted, element } from "./dom.js";
import { badges, gapsNotice } from "./parts.js";
import { addressOf } from "./route.js";

/** @import { Entry, Model } from "./model.js" */
/** @import { Route } from "./route.js" */
/** @typedef {ReturnType<Model["search"]>} Hits */

const LABEL = "label:";
/** About as many rows are drawn at once, however they are grouped. */
const ROWS_AT_ONCE = 120;
const GROUPS_AT_ONCE = 20;

/**
 * @param {Model} model
 * @param {Route} route
 */
export function overview(model, route) {
  const managers = model.entries.filter(isAManager);
  const read = `${counted(managers.length, "manager")} and ${counted(model.content.objectsRead, "object")} were read.`;
  return [
    element("h1", {}, verdict(model)),
    element("p", { class: "lead" }, read, model.content.isFiltered && " Only those that were asked for are shown."),
    gapsNotice(model.content),
    model.entries.length > 0 && totals(model),
    model.entries.length > 0 && searchableList(model, route),
  ];
}

/** @param {Entry} entry */
function isAManager({ subject }) {
  return subject.membership !== null;
}

/** @param {Model} model */
function verdict({ entries, content }) {
  const isAtRisk = (/** @type {DataCard} */ card) => ["Deleting", "Exposed"].includes(card.state);
  const troubled = entries.filter(({ problems, subject }) => problems.size > 0 || subject.data.some(isAtRisk));
  const [some, all] = [troubled, entries].map((among) => among.filter(isAManager).length);
  const verb = some === 1 ? "needs" : "need";
  if (some > 0) return `${some.toLocaleString("en")} of ${counted(all, "manager")} ${verb} attention`;
  if (troubled.length > 0) return "Objects outside any manager need attention";
  if (content.gaps.length > 0 && entries.length === 0) return "No manager could be seen";
  if (entries.length === 0) return "No Argo CD, Flux or Helm manager was found";
  const isWhole = content.gaps.length === 0 && entries.every(({ gravity }) => gravity === 0);
  return isWhole ? "No problems" : "No problems in what could be checked";
}

/** @param {Model} model */
function totals({ content, entries }) {
  const cards = entries.flatMap(({ subject }) => subject.data);
  const ofData = (/** @type {string} */ state) =>
    new Set(cards.filter((card) => card.state === state).map((card) => card.title)).size;
  /** @type {Record<string, number>} */
  const counts = { ...content.totals, Deleting: ofData("Deleting"), Exposed: ofData("Exposed") };
  const tiles = [
    ["Deleting", "Data deleting", "It can still be saved"],
    ["Exposed", "Data exposed", "One commit would lose it"],
    ["Orphaned", "Orphaned", "No manager wants it any more"],
    ["Missing", "Missing", "Wanted, but it doesn't exist"],
    ["Contested", "Contested", "Two managers apply it"],
    ["DanglingOwner", "Dangling owner", "Its owner doesn't exist"],
  ].map(([code, title, meaning]) => {
    const count = counts[code] ?? 0;
    const tone = count === 0 ? "plain" : code === "Exposed" ? "warn" : "bad";
    const parts = [element("strong", {}, count.toLocaleString("en")), element("b", {}, title), meaning];
    return element("li", {}, element("a", { class: `tile ${tone}`, href: addressOf({ search: code }) }, parts));
  });
  return element("ul", { class: "tiles", "aria-label": "Totals" }, tiles);
}

/**
 * @param {Model} model
 * @param {Route} route
 */
function searchableList(model, route) {
  const ways = [...model.content.labels.map((key) => [LABEL + key, key]), ["tool", "tool"], ["namespace", "namespace"]];
  const options = ways.map(([value, text]) => element("option", { value }, text));
  const grouping = element("select", {}, options);
  grouping.value = (ways.find(([value]) => value === route.group) ?? ways[0])[0];
  const search = element("input", { type: "search", placeholder: "A manager, a team or an object", id: "search" });
  search.value = route.search ?? "";
  const [status, results] = [element("p", { role: "status", class: "muted" }), element("div", {})];
  const draw = () => {
    const hits = model.search(search.value);
    status.textContent = search.value && (hits.length > 0 ? `${hits.length} found` : "Nothing matches.");
    results.replaceChildren(groupedList(model, hits, grouping.value));
  };
  const form = element(
    "form",
    { role: "search" },
    element("label", { class: "grow" }, "Search", search),
    element("label", {}, "Group by", grouping),
  );
  form.addEventListener("input", () => {
    history.replaceState(null, "", addressOf({ search: search.value, group: grouping.value }));
    draw();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    results.querySelector("a")?.click();
  });
  draw();
  return element("section", { "aria-label": "Managers" }, form, status, results);
}

/**
 * The group with the gravest entry comes first.
 * @param {Model} model
 * @param {Hits} hits
 * @param {string} way
 */
function groupedList(model, hits, way) {
  const groups = [...Map.groupBy(hits, ({ entry }) => groupOf(entry.subject, way))];
  const batch = Math.ceil(ROWS_AT_ONCE / Math.min(groups.length, GROUPS_AT_ONCE));
  return batchedList("groups", groups, GROUPS_AT_ONCE, ([title, members]) => {
    const heading = element("h2", {}, title, element("span", { class: "count" }, `${members.length}`));
    const rows = batchedList("rows", members, batch, (hit) => row(model, hit));
    return element("li", {}, heading, rows);
  });
}

/**
 * @param {Subject} subject
 * @param {string} way
 */
function groupOf(subject, way) {
  if (way === "tool") return subject.tool ?? "No manager";
  if (way === "namespace") return subject.namespace || "No namespace";
  const key = way.slice(LABEL.length);
  return Object.hasOwn(subject.labels, key) ? subject.labels[key] : `No ${key}`;
}

/**
 * @param {Model} model
 * @param {Hits[number]} hit
 */
function row(model, { entry, member }) {
  const size = entry.subject.tool !== null && `, ${counted(entry.subject.members.length, "object")}`;
  const about = element("small", {}, entry.kind, size, member !== undefined && `, with ${model.titleOf(member)}`);
  const name = element("span", { class: "name" }, element("b", {}, entry.name), about);
  return element(
    "li",
    {},
    element("a", { class: "row", href: addressOf({ manager: entry.key }) }, name, badges(entry)),
  );
}
