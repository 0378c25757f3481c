// What every page uses. Strings only ever become text nodes, so nothing in the data can act as markup.

/** @typedef {Node | string} Content */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @returns {unknown} */
function pageData() {
  return JSON.parse(byId("data").textContent ?? "");
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/** @type {(tag: string, attributes?: Record<string, string | number>, children?: Content[]) => HTMLElement} */
const html = (tag, attributes = {}, children = []) => fill(document.createElement(tag), attributes, children);

const svgNamespace = /** @type {HTMLTemplateElement} */ (byId("svg")).content.children[0].namespaceURI;

/** @type {(tag: string, attributes?: Record<string, string | number>, children?: Content[]) => Element} */
const svg = (tag, attributes = {}, children = []) =>
  fill(document.createElementNS(svgNamespace, tag), attributes, children);

/** @type {(titles: string[], rows: Content[][]) => HTMLElement} */
const table = (titles, rows) =>
  html("table", {}, [
    html("tr", {}, titles.map((title) => html("th", {}, [title]))),
    ...rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, [cell])))),
  ]);

/** @param {number} index */
const seriesColour = (index) => `var(--series-${index % 10})`;

/** @type {(colour: string, label: string) => HTMLElement} */
const swatch = (colour, label) =>
  html("span", {}, [html("span", { class: "swatch", style: `background:${colour}` }), label]);

/** @param {number} bytes */
function bytesText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; Math.abs(bytes) >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit > 0 ? 1 : 0)} ${units[unit]}`;
}

/** @param {number} count */
const countText = (count) => count.toLocaleString("en-US");

/** @type {(part: number, whole: number) => string} */
const percentText = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "");

/** @param {number} seconds */
function timeUnit(seconds) {
  if (seconds > 3 * 86400) return { size: 86400, name: "d" };
  if (seconds > 3 * 3600) return { size: 3600, name: "h" };
  return seconds > 3 * 60 ? { size: 60, name: "min" } : { size: 1, name: "s" };
}

/**
 * Round values from 0 to `most`, for an axis.
 * @param {number} most
 * @param {number} unit
 * @param {number} count about how many
 */
function ticks(most, unit, count) {
  const rough = most / unit / count;
  if (!(rough > 0)) return [0];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = unit * power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

/**
 * Shows what `describe` returns next to the pointer, while it is over `area`.
 * @param {HTMLElement} area
 * @param {(event: MouseEvent) => Content[] | null} describe
 */
function addTooltip(area, describe) {
  const tooltip = document.body.appendChild(html("div", { class: "tooltip", hidden: "" }));
  area.addEventListener("mouseleave", () => (tooltip.hidden = true));
  area.addEventListener("mousemove", (event) => {
    const content = describe(event);
    tooltip.hidden = content === null;
    tooltip.replaceChildren(...(content ?? []));
    const below = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24))}px`;
    tooltip.style.top = `${event.clientY + (below ? 18 : -tooltip.offsetHeight - 8)}px`;
  });
}
