// Uses the report as a reader would, and leaves what it has seen in the page for `page.rs`.

/** @type {string[]} */
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));

/** @param {string} selector */
function all(selector) {
  return [...document.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/** @param {string} selector */
function firstTexts(selector) {
  return all(selector).map((element) => element.firstChild?.textContent);
}

/**
 * @param {string} selector
 * @param {string} text
 */
function click(selector, text) {
  const element = all(selector).find((it) => it.firstChild?.textContent === text);
  if (!element) errors.push(`no ${selector} says ${text}`);
  (element?.closest(".tile") ?? element)?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
}

/**
 * @param {string} selector
 * @param {(element: HTMLElement) => number} measure
 */
function addUp(selector, measure) {
  return all(selector).reduce((total, element) => total + measure(element), 0);
}

addEventListener("load", async () => {
  for (const more of all(".more")) more.click();
  for (const summary of all("summary")) summary.click();
  await new Promise((resolve) => setTimeout(resolve, 100));

  const area = (/** @type {HTMLElement} */ it) => it.offsetWidth * it.offsetHeight;
  const number = (/** @type {HTMLElement} */ it) => Number(it.innerText.replace("−", "-").replaceAll(",", ""));
  /** @type {Record<string, unknown>} */
  const seen = { errors, title: document.title, total: addUp(".total", number), sumOfRows: addUp(".saved", number) };
  seen.covered = addUp(".map > .tile", area) / addUp(".map", area);
  click(".label", "shapes");
  seen.zoomed = { crumbs: firstTexts(".crumbs button"), tiles: firstTexts(".label") };
  seen.text = all("main")[0]?.textContent;
  seen.markup = all("img, u, i, s").length;
  click(".crumbs button", "All classes");
  seen.back = firstTexts(".crumbs button");
  const sizesBy = (/** @type {string} */ measure) => {
    click(".switches button", measure);
    return firstTexts(".label small");
  };
  seen.sizes = { Before: sizesBy("Before"), Saved: sizesBy("Saved") };
  for (const input of document.querySelectorAll("input")) {
    input.value = "shapes.rou";
    input.dispatchEvent(new Event("input"));
  }
  seen.found = firstTexts(".branches .name");

  const block = Object.assign(document.createElement("script"), { type: "application/json", id: "seen" });
  block.textContent = JSON.stringify(seen).replaceAll("<", "\\u003c");
  document.body.append(block);
});
