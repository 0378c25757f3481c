// Fills the report from the data that render/report_page.cpp writes.

/**
 * @typedef {{figure: string, where: string, detail: string, plot: number[], frames: string[][]}} Holder
 * @typedef {{bytes: number, parts: {name: string, bytes: number, meaning: string}[], note: string}} Rss
 * @typedef {{bytes: number, flag: string | null, bound_bytes: number | null}} Bound
 * @typedef {object} Jvm
 * @property {number} version
 * @property {string} collector
 * @property {Record<string, Bound>} bounds
 * @property {number} bytes
 * @property {number} bound_bytes
 * @property {number | null} container_limit_bytes
 * @property {string[]} warnings
 * @typedef {object} Report
 * @property {{title: string, command: string, facts: string, footer: string}} text
 * @property {{tone: string, headline: string, notes: string[]}} verdict
 * @property {string[][]} tiles
 * @property {number[]} times
 * @property {string[]} columns
 * @property {Category[]} categories
 * @property {string[]} total
 * @property {Jvm | null} jvm
 * @property {Holder[]} suspects
 * @property {Holder[]} cleared
 * @property {Rss} rss
 * @property {string[]} blind_spots
 * @property {Tree} tree
 */

/** @param {string} text */
const paragraph = (text) => html("p", {}, [text]);

/** @param {string[]} cells */
const boldRow = (cells) => cells.map((cell) => html("b", {}, [cell]));

/**
 * A section with nothing to show is hidden.
 * @param {string} id
 * @param {Node[]} items
 */
function fillSection(id, items) {
  byId(id).replaceChildren(...items);
  byId(`${id}-section`).hidden = items.length === 0;
}

/**
 * @param {Holder} holder
 * @param {string} colour
 */
function holderRow({ figure, where, detail, plot, frames }, colour) {
  const words = [html("code", {}, [where]), html("div", { class: "faint" }, [detail])];
  const stack = frames.map((parts) => html("li", {}, parts.map((part) => html("code", {}, [part]))));
  return html("details", { class: "holder" }, [
    html("summary", {}, [html("b", {}, [figure]), smallPlot(plot, colour), html("div", {}, words)]),
    html("ol", {}, stack),
  ]);
}

/**
 * @param {Rss} rss
 * @param {Map<string, number>} colours
 */
function showRss({ bytes, parts, note }, colours) {
  const largest = Math.max(...parts.map((part) => part.bytes));
  const rows = parts.map((part) => {
    const style = `width:${percentText(part.bytes, largest)};background:${seriesColour(colours.get(part.name) ?? 1)}`;
    const name = part.meaning === "" ? part.name : html("abbr", { title: part.meaning }, [part.name]);
    return [name, html("div", { class: "bar", style }), bytesText(part.bytes), percentText(part.bytes, bytes)];
  });
  const total = boldRow(["RSS", "", bytesText(bytes), ""]);
  if (rows.length > 0) byId("rss").append(table(["part", "", "resident", "share"], [...rows, total]));
  byId("rss").append(html("p", { class: "faint" }, [note]));
}

/** @param {Jvm} jvm */
function jvmBudget({ version, collector, bounds, bytes, bound_bytes, container_limit_bytes, warnings }) {
  const boundText = (/** @type {number | null} */ bound) => (bound === null ? "none" : bytesText(bound));
  const rows = Object.entries(bounds).map(([name, part]) => [
    name,
    part.flag ?? "",
    bytesText(part.bytes),
    boundText(part.bound_bytes),
  ]);
  rows.push(["sum", "", bytesText(bytes), bytesText(bound_bytes)], ["container", "", "", boundText(container_limit_bytes)]);
  return [
    table([`Java ${version}, ${collector} collector`, "flag", "held", "bound"], rows),
    ...warnings.map((warning) => html("p", { class: "warning" }, [`Warning: ${warning}`])),
  ];
}

/** @param {Report} report */
function showReport(report) {
  for (const [id, text] of Object.entries(report.text)) byId(id).textContent = text;
  const { tone, headline, notes } = report.verdict;
  fill(byId("verdict"), { class: tone }, [html("strong", {}, [headline]), ...notes.map(paragraph)]);
  for (const [label, figure] of report.tiles) {
    byId("tiles").append(html("section", {}, [html("span", { class: "faint" }, [label]), html("b", {}, [figure])]));
  }
  fillSection("suspects", report.suspects.map((holder) => holderRow(holder, "var(--bad)")));
  fillSection("cleared", report.cleared.map((holder) => holderRow(holder, "var(--faint)")));
  fillSection("blind", report.blind_spots.map(paragraph));

  const colours = new Map(report.categories.map(({ name, colour }) => [name, colour]));
  const charted = report.categories.filter(({ history }) => history.length > 0);
  const apart = report.categories.filter((category) => !charted.includes(category));
  drawHistory(byId("history"), report.times, charted);
  const row = (/** @type {Category} */ { name, colour, cells }) => [swatch(seriesColour(colour), name), ...cells];
  const total = boldRow(["total", ...report.total]);
  byId("categories").append(table(report.columns, [...charted.map(row), total, ...apart.map(row)]));
  fillSection("jvm", report.jvm === null ? [] : jvmBudget(report.jvm));
  showRss(report.rss, colours);

  new FlameGraph(report.tree, colours);
  if (report.tree.left_out > 0) {
    byId("flame-note").textContent =
      `The ${countText(report.tree.left_out)} smallest boxes are counted in their callers, but cannot be shown or ` +
      "searched. The pprof and folded exports have every stack.";
  }
}

showReport(/** @type {Report} */ (pageData()));
