// The first page of `nmt serve`.

/**
 * @param {string} id
 * @param {string[]} titles
 * @param {string[][]} rows each starts with a pid
 */
function showProcesses(id, titles, rows) {
  const linked = rows.map(([pid, ...rest]) => [html("a", { href: `process/${pid}` }, [pid]), ...rest]);
  byId(id).append(rows.length > 0 ? table(titles, linked) : html("p", { class: "faint" }, ["None."]));
}

const processes = /** @type {{titles: string[], running: string[][], ended: string[][]}} */ (pageData());
showProcesses("running", processes.titles, processes.running);
showProcesses("ended", ["pid", "state", "lived", "command"], processes.ended);
