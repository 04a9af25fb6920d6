// The address's fragment says what is shown, so that every view can be linked to.

/**
 * @typedef {object} Route
 * @property {string} [manager] The key of the subject that is shown; without it, the list is.
 * @property {string} [view] `deletion` for what deleting that would remove.
 * @property {string} [search]
 * @property {string} [group] `tool`, `namespace` or `label:KEY`.
 */

/** @returns {Route} */
export function currentRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Route} route */
export function addressOf(route) {
  const given = Object.entries(route).filter(([, value]) => value);
  return `#${new URLSearchParams(given).toString().replaceAll("%2F", "/")}`;
}
