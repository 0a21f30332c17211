// The map of packages and classes. Only the tiles that are large enough to see are made.
// biome-ignore-all lint/correctness/noUnusedVariables: the page joins these files into one script.

/**
 * A class has a number for its name if it stands for that many small ones.
 * @typedef {[name: string, classes: [name: string | number, before: number, after: number][]]} PackageRow
 * @typedef {{name: string, path: string, before: number, after: number, parent?: Branch, children: Branch[]}} Branch
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {(branch: Branch) => number} Measure
 */

/** @type {Record<string, Measure>} */
const MEASURES = {
  After: (branch) => branch.after,
  Before: (branch) => branch.before,
  Saved: (branch) => Math.max(0, branch.before - branch.after),
};
/** The least share saved for each shade. */
const SHADES = [0, 0.02, 0.05, 0.1, 0.25, 0.5];
const SMALLEST_TILE = 300;
const HEADING_HEIGHT = 20;
const DEEPEST_NESTING = 3;
const LISTED_BRANCHES = 200;

/**
 * Packages, and classes with others nested in them, are the branches that have children.
 * @param {PackageRow[]} packages
 */
function growTree(packages) {
  /** @type {Branch} */
  const root = { name: "", path: "", before: 0, after: 0, children: [] };
  const [all, groups] = [[root], /** @type {Map<string, Branch>} */ (new Map())];
  /** @type {(parent: Branch, name: string) => Branch} */
  const sprout = (parent, name) => {
    const path = parent === root ? name : `${parent.path}.${name}`;
    const branch = { name, path, before: 0, after: 0, parent, children: [] };
    parent.children.push(branch);
    all.push(branch);
    return branch;
  };
  /** @type {(parent: Branch, name: string) => Branch} */
  const group = (parent, name) => {
    const branch = groups.get(`${parent.path}.${name}`) ?? sprout(parent, name);
    groups.set(`${parent.path}.${name}`, branch);
    return branch;
  };
  for (const [name, classes] of packages) {
    const home = name.split(".").filter(Boolean).reduce(group, root);
    for (const [outer, family] of Map.groupBy(classes, ([label]) => String(label).replace(/(?<=.)\$.*/, ""))) {
      const parent = family.length > 1 ? group(home, outer) : home;
      for (const [label, before, after] of family) {
        const own = typeof label === "number" ? `(${counted(label, "small class", "small classes")})` : label;
        const short = (parent !== home && own.slice(outer.length)) || own;
        Object.assign(sprout(parent, short), { path: name ? `${name}.${own}` : own, before, after });
      }
    }
  }
  for (const branch of all.toReversed()) {
    if (!branch.parent) continue;
    branch.parent.before += branch.before;
    branch.parent.after += branch.after;
    // A package with nothing but one other in it is one step, as in `com.example`.
    const [only, second] = branch.children;
    if (only && !second && only.children.length > 0) {
      Object.assign(branch, { name: `${branch.name}.${only.name}`, path: only.path, children: only.children });
      for (const child of only.children) child.parent = branch;
      delete only.parent;
    }
  }
  return { root, all: all.filter((branch) => branch.parent) };
}

/** @param {Branch} branch */
function lineage(branch) {
  const line = [branch];
  for (let above = branch.parent; above; above = above.parent) line.unshift(above);
  return line;
}

/** @param {{before: number, after: number}} size */
function shade({ before, after }) {
  if (after > before) return "grown";
  return `shade${SHADES.findLastIndex((least) => before - after >= least * before)}`;
}

/**
 * Squarified treemaps (Bruls, Huizing and van Wijk, 2000): a strip takes areas for as long as that
 * makes its worst tile more like a square.
 * @param {number[]} sizes falling, and above 0
 * @param {Box} box
 */
function squarify(sizes, { x, y, width, height }) {
  const scale = (width * height) / sum(sizes, (size) => size);
  const areas = sizes.map((size) => size * scale);
  /** @type {Box[]} */
  const boxes = [];
  while (boxes.length < areas.length) {
    const side = Math.min(width, height);
    let [strip, total, worst] = [/** @type {number[]} */ ([]), 0, Infinity];
    for (const area of areas.slice(boxes.length)) {
      const square = ((total + area) / side) ** 2;
      const ratio = Math.max((strip[0] ?? area) / square, square / area);
      if (ratio > worst) break;
      strip.push(area);
      [total, worst] = [total + area, ratio];
    }
    const [depth, isColumn] = [total / side, width >= height];
    let along = 0;
    for (const length of strip.map((area) => area / depth)) {
      boxes.push(
        isColumn
          ? { x, y: y + along, width: depth, height: length }
          : { x: x + along, y, width: length, height: depth },
      );
      along += length;
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

class Treemap {
  /** @param {PackageRow[]} packages */
  constructor(packages) {
    const { root, all } = growTree(packages);
    this.all = all;
    this.focus = root;
    /** @type {Branch | undefined} */
    this.chosen = undefined;
    /** @type {Measure} */
    this.measure = (branch) => branch.after;
    /** @type {WeakMap<EventTarget, Branch>} */
    this.tiles = new WeakMap();

    this.crumbs = el("nav", "crumbs");
    this.map = el("div", "map");
    this.list = el("div", "branches");
    this.tip = el("div", "tip");
    this.search = el("input", "");
    Object.assign(this.search, { type: "search", placeholder: "Find a class or package", ariaLabel: "Find" });
    this.search.addEventListener("input", () => this.drawList());
    this.map.addEventListener("click", (event) => this.open(event.target && this.tiles.get(event.target)));
    this.map.addEventListener("pointermove", (event) => this.point(event));
    this.map.addEventListener("pointerleave", () => this.tip.replaceChildren());
    new ResizeObserver(() => this.drawMap()).observe(this.map);
    this.element = el(
      "div",
      "card",
      el("div", "toolbar", this.crumbs, this.switches()),
      el("div", "explorer", this.map, el("div", "side", this.search, this.list)),
      legend(),
      this.tip,
    );
  }

  switches() {
    const buttons = Object.entries(MEASURES).map(([name, measure], index) => {
      const choose = () => {
        this.measure = measure;
        for (const other of buttons) other.ariaPressed = String(other === element);
        this.draw();
      };
      const element = button("", choose, name);
      element.ariaPressed = String(index === 0);
      return element;
    });
    return el("div", "switches", ...buttons);
  }

  /** @param {Branch | null | undefined} branch a class is shown in its package */
  open(branch) {
    if (!branch) return;
    this.focus = branch.children.length > 0 ? branch : (branch.parent ?? branch);
    this.chosen = branch;
    this.search.value = "";
    this.tip.replaceChildren();
    this.draw();
    const row = this.list.querySelector(".chosen");
    this.list.scrollTop = row instanceof HTMLElement ? row.offsetTop - this.list.clientHeight / 2 : 0;
  }

  draw() {
    const crumb = (/** @type {Branch} */ it) => button("", () => this.open(it), it.name || "All classes");
    this.crumbs.replaceChildren(...lineage(this.focus).map(crumb), el("span", "muted", sizes(this.focus)));
    this.drawMap();
    this.drawList();
  }

  /** @param {Branch[]} branches */
  bySize(branches) {
    return branches.toSorted((a, b) => this.measure(b) - this.measure(a) || b.before - a.before);
  }

  drawMap() {
    const tiles = this.layOut(this.focus, this.map.clientWidth, this.map.clientHeight, 0);
    this.map.replaceChildren(...(tiles.length > 0 ? tiles : [el("p", "empty", "No bytes here.")]));
  }

  /** @type {(parent: Branch, width: number, height: number, depth: number) => HTMLElement[]} */
  layOut(parent, width, height, depth) {
    const branches = this.bySize(parent.children.filter((it) => this.measure(it) > 0));
    const least = (sum(branches, this.measure) * SMALLEST_TILE) / (width * height);
    const large = branches.filter((it) => this.measure(it) >= least);
    const [small, areas] = [branches.slice(large.length), large.map(this.measure)];
    if (small.length > 0) {
      const [before, after] = [sum(small, (it) => it.before), sum(small, (it) => it.after)];
      const name = `(${count(small.length)} more)`;
      large.push({ name, path: `${parent.path} ${name}`, before, after, parent, children: [] });
      areas.push(sum(small, this.measure));
    }
    const boxes = squarify(areas, { x: 0, y: 0, width, height });
    return boxes.flatMap((box, index) => (large[index] ? this.tile(large[index], box, depth) : []));
  }

  /** @type {(branch: Branch, box: Box, depth: number) => HTMLElement} */
  tile(branch, box, depth) {
    const [left, top] = [Math.round(box.x), Math.round(box.y)];
    const [width, height] = [Math.round(box.x + box.width) - left, Math.round(box.y + box.height) - top];
    const isOpen = branch.children.length > 0 && depth < DEEPEST_NESTING && width > 90 && height > 70;
    const tile = el("div", `tile ${isOpen ? "package" : shade(branch)}`);
    tile.classList.toggle("chosen", branch === this.chosen);
    tile.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
    this.tiles.set(tile, branch);
    if (width > 40 && height > 20) {
      const size = (isOpen || height > 38) && el("small", "", bytes(this.measure(branch)));
      tile.append(el("span", "label", branch.name, size));
    }
    if (isOpen) {
      const inside = this.layOut(branch, width - 6, height - HEADING_HEIGHT - 4, depth + 1);
      tile.append(el("div", "inside", ...inside));
    }
    return tile;
  }

  drawList() {
    const wanted = this.search.value.trim().toLowerCase();
    const nameOf = (/** @type {Branch} */ it) => (/[.$]/.test(wanted) ? it.path : it.name);
    const found = wanted ? this.all.filter((it) => nameOf(it).toLowerCase().includes(wanted)) : this.focus.children;
    const rows = this.bySize(found).filter((it, index) => index < LISTED_BRANCHES || it === this.chosen);
    const row = (/** @type {Branch} */ branch) => {
      const element = button(
        branch === this.chosen ? "chosen" : "",
        () => this.open(branch),
        el("span", `swatch ${shade(branch)}`),
        el("span", branch.children.length > 0 ? "name strong" : "name", branch.name),
        el("span", "number", bytes(this.measure(branch))),
        el("span", "number muted", change(branch)),
      );
      element.title = branch.path;
      return element;
    };
    this.list.replaceChildren(...rows.map(row));
    if (found.length === 0) this.list.append(el("p", "empty", "No such name."));
    if (found.length > rows.length) this.list.append(el("p", "empty", `${count(found.length - rows.length)} more`));
  }

  /** @param {PointerEvent} event */
  point({ target, clientX, clientY }) {
    const branch = target && this.tiles.get(target);
    this.tip.replaceChildren(...(branch ? [code(branch.path), el("div", "muted", sizes(branch))] : []));
    this.tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - this.tip.offsetWidth - 24))}px`;
    this.tip.style.top = `${Math.min(clientY + 18, innerHeight - this.tip.offsetHeight - 8)}px`;
  }
}

/** @param {Branch} branch */
function sizes(branch) {
  return `${bytes(branch.before)} → ${bytes(branch.after)} (${change(branch)})`;
}

function legend() {
  /** @type {(className: string, label: string) => HTMLElement} */
  const key = (className, label) => el("span", "", el("span", `swatch ${className}`), label);
  const shades = SHADES.map((least, index) => key(`shade${index}`, `${100 * least}%`));
  return el("div", "legend muted", "Saved at least", ...shades, key("grown", "Grown or new"));
}
