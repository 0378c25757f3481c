// The page of `nmt heap run --html`.

/** @typedef {Record<string, number>} Point the bytes in each space, and the `step` */
/** @typedef {{kind: string, cause: string, step: number, reason: string, old_before?: number, old_after?: number}} Explained */
/** @typedef {{key: string, label: string, colour: string}} Band */
/**
 * @typedef {object} Run
 * @property {string} title
 * @property {string} collector
 * @property {string | null} error
 * @property {string | null} explanation
 * @property {number | null} line
 * @property {number} steps
 * @property {number} young
 * @property {number} full
 * @property {number} cms_cycles
 * @property {string[]} events
 * @property {string[]} notes
 * @property {string[]} unmodelled_flags
 * @property {Point[]} timeline
 * @property {Explained[]} collections
 */

const run = /** @type {Run} */ (pageData());
const MOST_ROWS = 500;

/** @type {Record<string, {label: string, colour: string}>} */
const markers = {
  full: { label: "full collection", colour: "var(--bad)" },
  "cms-cycle": { label: "concurrent cycle", colour: seriesColour(3) },
};

function showOutcome() {
  const counts = [`${countText(run.young)} young collections`, `${countText(run.full)} full`];
  if (run.collector === "CMS") counts.push(`${countText(run.cms_cycles)} concurrent cycles`);
  const steps = `${countText(run.steps)} steps`;
  const notes = [...run.notes, ...run.unmodelled_flags.map((flag) => `Not modelled: ${flag}`)];
  fill(byId("outcome"), { class: run.error ? "failed" : "completed" }, [
    html("h2", {}, [run.error ?? `Completed ${steps}`]),
    run.error ? html("p", {}, [`At line ${run.line}, after ${steps}. ${run.explanation}`]) : "",
    html("p", {}, [`${run.collector}: ${[...counts, ...run.events].join(", ")}`]),
    ...notes.map((note) => html("p", { class: "faint" }, [note])),
  ]);
}

/**
 * Bands stacked over the steps of the run.
 * @param {HTMLElement} section
 * @param {number} height
 * @param {Band[]} bands from the bottom up
 * @param {string | null} outline the key of a dashed line
 */
function drawSpaces(section, height, bands, outline) {
  const [width, left, top, bottom] = [1150, 64, 14, 24];
  /** @type {(point: Point, count: number) => number} */
  const stacked = (point, count) => bands.slice(0, count).reduce((sum, band) => sum + point[band.key], 0);
  const most = run.timeline.reduce((high, point) => Math.max(high, stacked(point, bands.length), point[outline ?? ""] ?? 0), 1);
  const steps = Math.max(run.steps, 1);
  const x = (/** @type {number} */ step) => left + ((width - left - 30) * step) / steps;
  const y = (/** @type {number} */ bytes) => height - bottom - ((height - bottom - top) * bytes) / most;
  const trace = (/** @type {(point: Point) => number} */ value) =>
    run.timeline.map((point) => `${x(point.step).toFixed(1)},${y(value(point)).toFixed(1)}`);

  const kinds = Object.keys(markers).filter((kind) => run.collections.some((entry) => entry.kind === kind));
  const marks = new Map(run.collections.map((entry) => [`${entry.kind}${Math.round(x(entry.step))}`, entry]));
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" }, [
    ...ticks(most, 1024 ** Math.floor(Math.log(most / 4) / Math.log(1024)), 5).flatMap((bytes) => [
      svg("line", { class: "grid-line", x1: left, x2: x(steps), y1: y(bytes), y2: y(bytes) }),
      svg("text", { x: left - 8, y: y(bytes) + 4, "text-anchor": "end" }, [bytesText(bytes)]),
    ]),
    ...ticks(steps, 1, Math.min(steps, 8)).map((step) =>
      svg("text", { x: x(step), y: height - 6, "text-anchor": "middle" }, [step === 0 ? "step 0" : countText(step)]),
    ),
    ...bands.map((band, index) => {
      const edges = [...trace((point) => stacked(point, index + 1)), ...trace((point) => stacked(point, index)).reverse()];
      return svg("polygon", { points: edges.join(" "), fill: band.colour });
    }),
    outline ? svg("polyline", { class: "committed", points: trace((point) => point[outline]).join(" ") }) : "",
    ...[...marks.values()].map((entry) => svg("path", { d: `M${x(entry.step) - 4} 1h8l-4 9z`, fill: markers[entry.kind].colour })),
  ]);
  section.append(
    html("div", { class: "legend" }, [
      ...bands.map((band) => swatch(band.colour, band.label)),
      outline ? html("span", {}, ["- - committed"]) : "",
      ...kinds.map((kind) => html("span", { style: `color:${markers[kind].colour}` }, [`▼ ${markers[kind].label}`])),
    ]),
    chart,
  );

  addTooltip(section, (event) => {
    const box = chart.getBoundingClientRect();
    const across = ((event.clientX - box.left) * width) / box.width;
    const point = run.timeline.find((candidate) => x(candidate.step) >= across);
    if (!point || across < left || event.clientY < box.top) return null;
    const rows = bands.map((band) => [swatch(band.colour, band.label), bytesText(point[band.key])]).reverse();
    const near = [...marks.values()].find((entry) => Math.abs(x(entry.step) - across) < 5);
    return [table([`step ${countText(point.step)}`, ""], rows), near ? html("p", {}, [near.reason]) : ""];
  });
}

function showReasons() {
  const rows = run.collections.slice(0, MOST_ROWS).map((entry) => [
    countText(entry.step),
    swatch(markers[entry.kind].colour, entry.cause),
    entry.old_before === undefined ? "" : `${bytesText(entry.old_before)} → ${bytesText(entry.old_after ?? 0)}`,
    entry.reason,
  ]);
  const more = run.collections.length - rows.length;
  byId("reasons").hidden = rows.length === 0;
  byId("reasons").append(
    table(["after step", "cause", "old", "reason"], rows),
    more > 0 ? html("p", { class: "faint" }, [`And ${countText(more)} more, which --json lists.`]) : "",
  );
}

/** @type {(key: string, label: string, series: number) => Band} */
const band = (key, label, series) => ({ key, label, colour: seriesColour(series) });

byId("title").append(run.title);
showOutcome();
drawSpaces(byId("heap"), 320, [band("old", "old", 0), band("survivor", "survivor", 2), band("eden", "eden", 5)], "heap_committed");
drawSpaces(
  byId("native"),
  170,
  [
    band("thread_stacks", "thread stacks", 1),
    band("metaspace_committed", "class metadata, committed", 4),
    band("direct", "direct buffers", 6),
    band("unsafe", "Unsafe", 7),
  ].filter(({ key }) => run.timeline.some((point) => point[key] > 0)),
  null,
);
showReasons();
