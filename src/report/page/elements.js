// Elements and numbers. A string only ever becomes a text node.
// biome-ignore-all lint/correctness/noUnusedVariables: the page joins these files into one script.

/** @typedef {Node | string | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter((child) => child !== false));
  return element;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {Child[]} children
 */
function button(className, action, ...children) {
  const element = el("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * A line that opens. Its content is made when it first does.
 * @param {string} className
 * @param {Child[]} cells
 * @param {() => Child[]} content
 */
function drawer(className, cells, content) {
  const element = el("details", "", el("summary", `row ${className}`, ...cells));
  element.addEventListener("toggle", () => element.append(el("div", "drawer", ...content())), { once: true });
  return element;
}

/**
 * The first rows, and a button for the others.
 * @template Item
 * @param {Item[]} items
 * @param {number} shown
 * @param {(item: Item) => HTMLElement} row
 */
function someRows(items, shown, row) {
  const list = el("div", "", ...items.slice(0, shown).map(row));
  if (items.length > shown) {
    const showAll = () => more.replaceWith(...items.slice(shown).map(row));
    const more = button("more", showAll, `Show ${count(items.length - shown)} more`);
    list.append(more);
  }
  return list;
}

/**
 * @param {number} share from 0 to 1
 * @param {string} className
 */
function bar(share, className = "") {
  const fill = el("span", className);
  fill.style.width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return el("span", "bar", fill);
}

/**
 * A long name, which may break after its dots.
 * @param {string} name
 */
function code(name) {
  return el("code", "", ...name.split(/(?<=[.(/])/).flatMap((part) => [part, el("wbr", "")]));
}

/** @param {number} number */
function count(number) {
  return number.toLocaleString("en-US");
}

/**
 * @param {number} number
 * @param {string} one
 */
function counted(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

/** @param {number} size */
function bytes(size) {
  if (size < 1000) return `${size} B`;
  return size < 999_950 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(2)} MB`;
}

/**
 * @param {number} difference
 * @param {(size: number) => string} format
 */
function signed(difference, format) {
  return `${["−", "", "+"][Math.sign(difference) + 1]}${format(Math.abs(difference))}`;
}

/** @param {number} share */
function percent(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

/** @param {{before: number, after: number}} size */
function change({ before, after }) {
  if (before === 0) return "new";
  return after === 0 ? "removed" : signed(after / before - 1, percent);
}

/** @param {number} millis */
function duration(millis) {
  return millis < 1000 ? `${millis} ms` : `${(millis / 1000).toFixed(1)} s`;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} measure
 */
function sum(items, measure) {
  return items.reduce((total, item) => total + measure(item), 0);
}
