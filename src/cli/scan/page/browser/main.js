// Unpacks the content, and shows whichever view the address names.

import { element, moveFocusTo } from "./dom.js";
import { managerView } from "./manager.js";
import { unpack } from "./model.js";
import { overview } from "./overview.js";
import { currentRoute } from "./route.js";

const scan = await unpack(document.getElementById("content")?.textContent ?? "");
const main = element("main", {});
const origin = element("span", { class: "muted" }, `${scan.content.cluster} · ${scan.content.takenAt}`);

function show() {
  const route = currentRoute();
  main.replaceChildren(element("div", {}, route.manager ? managerView(scan, route) : overview(scan, route)));
  document.title = `${route.manager ?? "Ownership"} · ${scan.content.cluster}`;
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  moveFocusTo(main.querySelector("h1"));
});
addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && currentRoute().manager) {
    location.hash = "";
  }
});
show();
document.body.append(element("header", {}, element("a", { href: "#" }, "kube-ownership"), origin), main);
