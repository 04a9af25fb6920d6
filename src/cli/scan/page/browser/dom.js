// Builds elements. Text only ever becomes text nodes, so nothing from a cluster is taken for markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) made.append(child);
  }
  return made;
}

/**
 * One of the product's sentences, whose commands are in backticks.
 * @param {string} text
 */
export function sentence(text) {
  return text.split("`").map((part, position) => (position % 2 ? element("code", {}, part) : part));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A list that draws its items a batch at a time, so that a long one stays quick.
 * @template Item
 * @param {string} className
 * @param {Item[]} items
 * @param {number} batch
 * @param {(item: Item) => HTMLLIElement} draw
 */
export function batchedList(className, items, batch, draw) {
  const list = element("ul", { class: className });
  const button = element("button", { type: "button", class: "more" });
  const drawBatch = () => {
    const drawn = items.slice(list.children.length, list.children.length + batch).map(draw);
    list.append(...drawn);
    const left = items.length - list.children.length;
    button.textContent = `Show more (${left.toLocaleString("en")} left)`;
    button.hidden = left === 0;
    return drawn[0];
  };
  button.addEventListener("click", () => moveFocusTo(drawBatch()));
  drawBatch();
  return element("div", {}, list, button);
}

/** @param {HTMLElement | null | undefined} target */
export function moveFocusTo(target) {
  target?.setAttribute("tabindex", "-1");
  target?.focus();
}
