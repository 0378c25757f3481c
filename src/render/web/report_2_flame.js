// The flame graph. Only boxes wide enough to see are drawn, so its cost does not depend on the size of the tree.

/**
 * A tree as parallel lists. Node 0 is the root, its children are the categories, and a parent precedes its children.
 * @typedef {object} Tree
 * @property {string[]} names
 * @property {number[]} name
 * @property {number[]} parent
 * @property {{title: string, unit: string, weights: number[]}[]} measures
 * @property {number} left_out
 */

class FlameGraph {
  static ROW = 20;
  static LETTER = 7.2;

  /**
   * @param {Tree} tree
   * @param {Map<string, number>} colours of the categories
   */
  constructor(tree, colours) {
    this.tree = tree;
    this.area = byId("flame");
    this.measure = tree.measures[0];
    this.growth = tree.measures.find(({ unit }) => unit === "B/h")?.weights ?? [];
    this.zoomed = 0;
    this.matches = tree.names.map(() => false);
    /** @type {number[][]} */
    this.children = tree.parent.map(() => []);
    this.colour = tree.parent.map(() => 1);
    for (let node = 1; node < tree.parent.length; node++) {
      const parent = tree.parent[node];
      this.children[parent].push(node);
      this.colour[node] = parent === 0 ? colours.get(this.nameOf(node)) ?? 0 : this.colour[parent];
    }
    this.listen();
    this.show(this.measure);
  }

  /** @param {number} node */
  nameOf(node) {
    return this.tree.names[this.tree.name[node]];
  }

  /**
   * A narrow box would show nothing of a Java method but its package.
   * @param {number} node
   * @param {number} pixels
   */
  labelOf(node, pixels) {
    const name = this.nameOf(node);
    return name.length * FlameGraph.LETTER <= pixels ? name : name.replace(/^([a-z]\w*\.)+(?=[A-Z])/, "");
  }

  /** @param {number} weight */
  shareText(weight) {
    const { unit, weights } = this.measure;
    const amount = unit === "" ? countText(weight) : bytesText(weight) + unit.slice(1);
    return `${amount}, ${percentText(weight, weights[0]) || "0%"}`;
  }

  listen() {
    const search = /** @type {HTMLInputElement} */ (byId("search"));
    const nodeAt = (/** @type {Event} */ event) => Number(/** @type {HTMLElement} */ (event.target).dataset.node);
    search.addEventListener("input", () => this.search(search.value));
    this.area.addEventListener("click", (event) => nodeAt(event) >= 0 && this.zoom(nodeAt(event)));
    addEventListener("resize", () => this.draw());
    addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.zoom(0);
      if (event.key !== "/" || event.target === search) return;
      event.preventDefault();
      search.focus();
    });
    addTooltip(this.area, (event) => {
      const node = nodeAt(event);
      if (!(node >= 0)) return null;
      return [html("code", {}, [this.nameOf(node)]), html("div", {}, [this.shareText(this.measure.weights[node])])];
    });
    for (const measure of this.tree.measures) {
      byId("measures").appendChild(html("button", {}, [measure.title])).onclick = () => this.show(measure);
    }
  }

  /** @param {Tree["measures"][0]} measure */
  show(measure) {
    this.measure = measure;
    for (const button of Array.from(byId("measures").children)) {
      button.setAttribute("aria-pressed", String(button.textContent === measure.title));
    }
    this.zoom(this.zoomed);
  }

  /** @param {number} node */
  zoom(node) {
    while (node !== 0 && this.measure.weights[node] <= 0) node = this.tree.parent[node];
    this.zoomed = node;
    this.draw();
  }

  /** @param {string} text */
  search(text) {
    const wanted = text.trim().toLowerCase();
    this.matches = this.tree.names.map((name) => wanted !== "" && name.toLowerCase().includes(wanted));
    this.searching = wanted !== "";
    this.draw();
  }

  /**
   * A match below another match counts once.
   * @param {number} node
   * @returns {number}
   */
  matchedWeight(node) {
    if (this.matches[this.tree.name[node]]) return this.measure.weights[node];
    return this.children[node].reduce((sum, child) => sum + this.matchedWeight(child), 0);
  }

  /**
   * @param {number} node
   * @param {number} depth
   * @param {number} left a share of the whole width
   * @param {number} width likewise
   */
  box(node, depth, left, width) {
    const box = html("div", { "data-node": node, class: this.matches[this.tree.name[node]] ? "match" : "" });
    box.classList.toggle("grows", this.growth[node] > 0);
    const tint = `rgba(255,255,255,${0.18 + ((this.tree.name[node] * 7) % 5) * 0.07})`;
    box.style.cssText =
      `top:${depth * FlameGraph.ROW}px;left:${100 * left}%;width:${100 * width}%;` +
      `background:linear-gradient(${tint},${tint}),${seriesColour(this.colour[node])}`;
    return box;
  }

  draw() {
    const { weights } = this.measure;
    const pixels = this.area.clientWidth || 1200;
    const boxes = document.createDocumentFragment();
    const ancestors = [];
    for (let node = this.zoomed; node !== 0; ancestors.unshift(node)) node = this.tree.parent[node];
    ancestors.forEach((node, depth) => {
      const box = boxes.appendChild(this.box(node, depth, 0, 1));
      box.classList.add("above");
      box.append(this.nameOf(node));
    });

    let deepest = 0;
    /** @type {(node: number, depth: number, left: number, width: number) => void} */
    const place = (node, depth, left, width) => {
      const box = boxes.appendChild(this.box(node, depth, left, width));
      if (width * pixels > 24) box.append(this.labelOf(node, width * pixels));
      if (node === this.zoomed) box.append(` (${this.shareText(weights[node])})`);
      deepest = Math.max(deepest, depth);
      for (const child of this.children[node].sort((a, b) => weights[b] - weights[a] || a - b)) {
        const share = weights[child] / weights[this.zoomed];
        if (!(share * pixels >= 1.5)) break;
        place(child, depth + 1, left, share);
        left += share;
      }
    };
    place(this.zoomed, ancestors.length, 0, 1);
    this.area.style.height = `${(deepest + 1) * FlameGraph.ROW}px`;
    this.area.replaceChildren(boxes);
    byId("matches").textContent = this.searching ? `Matched: ${this.shareText(this.matchedWeight(0))}` : "";
  }
}
