// The history plots.

/** @typedef {{name: string, colour: number, history: number[], cells: string[]}} Category */

/** @type {(xs: number[], ys: number[]) => string[]} */
const pointList = (xs, ys) => xs.map((x, index) => `${x.toFixed(1)},${ys[index].toFixed(1)}`);

/**
 * @param {number[]} shares of the height, at equal steps in time
 * @param {string} colour
 */
function smallPlot(shares, colour) {
  const [width, height] = [150, 32];
  const line = pointList(
    shares.map((_, index) => (index * width) / (shares.length - 1)),
    shares.map((share) => height - 2 - share * (height - 4)),
  );
  return svg("svg", { width, height, "aria-hidden": "true" }, [
    svg("polygon", { points: `0,${height} ${line.join(" ")} ${width},${height}`, fill: colour, opacity: 0.14 }),
    svg("polyline", { points: line.join(" "), fill: "none", stroke: colour, "stroke-width": 1.5 }),
  ]);
}

/**
 * Stacked areas, with the figures of the nearest time under the pointer.
 * @param {HTMLElement} area
 * @param {number[]} times in seconds
 * @param {Category[]} categories
 */
function drawHistory(area, times, categories) {
  const [width, height, left, bottom, top] = [760, 230, 66, 22, 8];
  const end = Math.max(times[times.length - 1], 0.001);
  const totals = times.map((_, point) => categories.reduce((sum, category) => sum + category.history[point], 0));
  const most = Math.max(...totals, 10) * 1.05;
  const x = (/** @type {number} */ time) => left + (time / end) * (width - left - 16);
  const y = (/** @type {number} */ bytes) => top + (1 - bytes / most) * (height - top - bottom);
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Bytes over time" });

  for (const bytes of ticks(most, 1024 ** Math.floor(Math.log(most / 4) / Math.log(1024)), 5)) {
    chart.append(
      svg("line", { class: "grid-line", x1: left, x2: x(end), y1: y(bytes), y2: y(bytes) }),
      svg("text", { x: left - 8, y: y(bytes) + 4, "text-anchor": "end" }, [bytesText(bytes)]),
    );
  }
  const unit = timeUnit(end);
  const timeText = (/** @type {number} */ time) => `${Number((time / unit.size).toFixed(2))} ${unit.name}`;
  for (const time of ticks(end, unit.size, 9)) {
    chart.append(svg("text", { x: x(time), y: height - 6, "text-anchor": "middle" }, [timeText(time)]));
  }

  let below = times.map(() => 0);
  for (const category of categories) {
    const above = below.map((bytes, point) => bytes + category.history[point]);
    const outline = [...pointList(times.map(x), above.map(y)), ...pointList(times.map(x), below.map(y)).reverse()];
    chart.append(svg("polygon", { points: outline.join(" "), fill: seriesColour(category.colour), opacity: 0.85 }));
    below = above;
  }
  area.append(chart);

  addTooltip(area, (event) => {
    const box = chart.getBoundingClientRect();
    const distances = times.map((time) => Math.abs(x(time) - ((event.clientX - box.left) * width) / box.width));
    const point = distances.indexOf(Math.min(...distances));
    const rows = categories.map(({ name, colour, history }) => [
      swatch(seriesColour(colour), name),
      bytesText(history[point]),
    ]);
    return [table([`at ${timeText(times[point])}`, bytesText(totals[point])], rows)];
  });
}
