// The sections of the page, from the facts that `mod.rs` has put into it.

/**
 * @typedef {{raw: number, deflated: number}} Size
 * @typedef {{before: Size, after: Size}} Bytes
 * @typedef {{before: number, after: number}} Change
 * @typedef {{name: string, bytes: number, millis: number}} Saving
 * @typedef {{reason: string, count: number, methods: string[]}} Reason
 *
 * @typedef {object} RuleCost
 * @property {string} file
 * @property {number} line
 * @property {string | null} origin
 * @property {keyof typeof RULE_SOURCES} source
 * @property {string | null} library
 * @property {string} text
 * @property {number} matches
 * @property {number} bytes
 * @property {number} shared_bytes
 * @property {number} pinned_bytes
 * @property {number} classes
 * @property {number} methods
 * @property {string[]} largest_classes
 *
 * @typedef {object} RunReport
 * @property {number} min_api
 * @property {number} millis
 * @property {Bytes} bytes
 * @property {boolean} deflated_is_exact
 * @property {Change | null} archive
 * @property {Change | null} download
 * @property {number} bytes_left_behind
 * @property {{name: string, bytes: Bytes, unchanged: boolean}[]} files
 * @property {{total: number, changed: number}} methods
 * @property {{classes: number, methods: number, fields: number}} removed
 * @property {{name: string, changes: number, declined: Record<string, number>}[]} passes
 * @property {string[]} warnings
 * @property {Saving[]} savings
 * @property {{method: string, classes: string[]}[]} allocations
 * @property {{name: string, before: number, after: number}[]} owners
 * @property {Reason[]} left_alone
 * @property {RuleCost[]} rules
 *
 * @typedef {object} Facts The lists of the report may have been cut, and the counts are of the whole.
 * @property {string} version
 * @property {string[]} inputs
 * @property {string} goal
 * @property {Record<string, string>} summaries
 * @property {number} allocationCount
 * @property {number} allocatorCount
 * @property {boolean} hasRules
 * @property {number} ruleCount
 * @property {RunReport} report
 */

/** @type {Record<string, string>} */
const OTHER_CAUSES = {
  "code-generator": "chooses instructions, registers and the order of blocks anew",
  "debug-info": "drops the local variables of changed methods, and moves lines to the mapping if one is written",
  writer: "writes equal items once, and leaves out ids and strings that nothing names any more",
  rest: "indexes and offsets that have become shorter or longer, and padding",
};

const RULE_SOURCES = {
  app: "Your rules",
  library: "Rules of libraries",
  build: "Rules of the Android Gradle Plugin",
  manifest: "Rules for the manifest and layouts",
};

/** @param {string} id */
function readBlock(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "");
}

/** @type {(id: string, title: string, lead: string, ...content: Child[]) => HTMLElement} */
function section(id, title, lead, ...content) {
  return Object.assign(el("section", "", el("h2", "", title), el("p", "lead", lead), ...content), { id });
}

/** @type {(className: string, ...titles: string[]) => HTMLElement} */
function headings(className, ...titles) {
  return el("div", `row heading ${className}`, ...titles.map((title) => el("span", "", title)));
}

/** @param {string} text */
function note(text) {
  return el("p", "empty", text);
}

/** @param {Facts} facts */
function overview({ report, allocationCount }) {
  /** @type {(title: string, change: Change) => HTMLElement} */
  const sizeCard = (title, { before, after }) => {
    /** @type {(label: string, size: number, className: string) => HTMLElement} */
    const line = (label, size, className) =>
      el("div", "measure", label, bar(size / Math.max(before, after), className), el("span", "number", count(size)));
    const figure = el("strong", after > before ? "loss" : "gain", change({ before, after }));
    const headline = el("div", "headline", figure, el("span", "muted", signed(after - before, bytes)));
    return el(
      "div",
      "card size",
      el("h3", "", title),
      headline,
      line("Before", before, "old"),
      line("After", after, ""),
    );
  };
  /** @type {(figure: number, label: string) => HTMLElement} */
  const tally = (figure, label) => el("div", "", el("strong", "", count(figure)), el("span", "muted", label));
  const tallies = el(
    "div",
    "card tallies",
    tally(report.methods.changed, `of ${counted(report.methods.total, "method")} changed`),
    tally(allocationCount, allocationCount === 1 ? "allocation removed" : "allocations removed"),
    tally(report.removed.classes, "classes removed"),
    tally(report.removed.methods + report.removed.fields, "members removed"),
  );
  const notices = report.warnings.map((warning) => el("p", "notice warning", el("b", "", "Warning: "), warning));
  if (report.bytes_left_behind > 0) {
    const advice = `about ${bytes(report.bytes_left_behind)} of line numbers would go too.`;
    notices.push(el("p", "notice", "With ", code("--mapping-out"), `, ${advice}`));
  }
  const { before, after } = report.bytes;
  if (report.archive !== null && report.archive.after > report.archive.before && after.raw < before.raw) {
    const cause = "A bundle holds the new mapping, which is larger than R8's and goes to no device.";
    notices.push(el("p", "notice", `The file has grown although its dex has shrunk. ${cause}`));
  }
  const deflated = report.deflated_is_exact ? "Dex, deflated" : "Dex, deflated (estimate)";
  const cards = el(
    "div",
    "overview",
    report.archive !== null && sizeCard("APK or bundle", report.archive),
    report.archive !== null && report.download !== null && sizeCard("Download", report.download),
    sizeCard("Dex", { before: before.raw, after: after.raw }),
    sizeCard(deflated, { before: before.deflated, after: after.deflated }),
    tallies,
  );
  return el("div", "", cards, ...notices);
}

/** @param {Facts} facts */
function passSection({ report, summaries }) {
  const most = Math.max(1, ...report.savings.map((row) => Math.abs(row.bytes)));
  const passOf = (/** @type {Saving} */ row) => report.passes.find((pass) => pass.name === row.name);
  const time = (/** @type {number} */ millis) => el("span", "number muted", millis > 0 ? duration(millis) : "");
  /** @param {Saving} saving */
  const row = (saving) => {
    const pass = passOf(saving);
    const summary = summaries[saving.name] ?? OTHER_CAUSES[saving.name] ?? "";
    const cells = [
      el("span", "name", el("b", pass ? "" : "other", saving.name), el("span", "muted", summary)),
      bar(Math.abs(saving.bytes) / most, saving.bytes < 0 ? "added" : ""),
      el("span", "number saved", signed(-saving.bytes, count)),
      el("span", "number muted", pass ? count(pass.changes) : ""),
      time(saving.millis),
    ];
    return drawer("pass", cells, () => {
      const declined = Object.entries(pass?.declined ?? {}).toSorted((a, b) => b[1] - a[1]);
      const lines = declined.map(([reason, times]) => el("li", "", `${counted(times, "time")}: ${reason}`));
      const list = lines.length > 0 && el("div", "", el("h4", "", "Declined"), el("ul", "", ...lines));
      return [el("p", "", el("b", "", saving.name), `: ${summary}.`), list];
    });
  };
  const rows = report.savings.toSorted((a, b) => Math.abs(b.bytes) - Math.abs(a.bytes));
  const saved = sum(rows, (it) => it.bytes);
  const total = [el("b", "", "Total"), el("span", ""), el("b", "number total", signed(-saved, count))];
  const table = el(
    "div",
    "card",
    headings("pass", "Pass", "", "Bytes", "Changes", report.millis > 0 ? "Time" : ""),
    someRows(rows, Math.min(8, rows.filter((it) => it.bytes !== 0).length), row),
    el("div", "row pass", ...total),
  );
  const lead =
    "The rows add up to the change in dex bytes. A pass also earns what the passes before it have prepared, " +
    "and layout earns only deflated bytes.";
  return section("passes", "What each pass earned", lead, table);
}

/** @param {Facts} facts */
function ownerSection({ report }) {
  const most = Math.max(1, report.owners[0]?.after ?? 0);
  /** @param {RunReport["owners"][number]} owner */
  const row = (owner) => {
    const sizes = [el("span", "number", count(owner.after)), el("span", "number muted", change(owner))];
    return el("div", "row owner", code(owner.name), bar(owner.after / most), ...sizes);
  };
  const table = el("div", "card", headings("owner", "Owner", "", "Bytes", "Change"), someRows(report.owners, 10, row));
  const isKnown = report.owners.length > 0;
  const lead = isKnown
    ? "Code counts for the module or library that it came from, wherever R8 has moved it."
    : "This run was not told which they are. Gradle and Bazel tell it, and the command takes --owners.";
  return section("owners", "Modules and libraries", lead, isKnown && table);
}

/** @param {Facts} facts */
function ruleSection({ report, hasRules, ruleCount }) {
  const title = "What keep rules cost";
  if (ruleCount === 0) {
    const why = hasRules ? "The keep rules were not used, as the warning says" : "This run had no keep rules";
    return section("rules", title, `${why}. So every class and member has stayed.`);
  }
  const weight = (/** @type {RuleCost} */ rule) => Math.max(rule.bytes + rule.shared_bytes, rule.pinned_bytes);
  const most = Math.max(1, ...report.rules.map(weight));
  const figure = (/** @type {number} */ size) => el("span", size > 0 ? "number" : "number muted", count(size));
  /** @param {RuleCost} rule */
  const row = (rule) => {
    const file = (rule.origin ?? `${rule.file}:${rule.line}`).replace(/\)$/, "").split(/[/\\]/).at(-1);
    const cells = [
      el("span", "name", el("span", "muted place", rule.library ?? file ?? ""), el("code", "", rule.text)),
      bar(weight(rule) / most, "held"),
      ...[rule.bytes, rule.shared_bytes, rule.pinned_bytes].map(figure),
    ];
    const matches = counted(rule.matches, "class or member", "classes and members");
    const going = `${counted(rule.classes, "class", "classes")} and ${counted(rule.methods, "method")}`;
    return drawer("rule", cells, () => [
      el("pre", "", rule.text),
      el("p", "", code(`${rule.file}:${rule.line}`)),
      rule.origin !== null && el("p", "", "R8 has copied it from ", code(rule.origin)),
      el("p", "", `It matches, or may match, ${matches}. Without it, ${going} would go.`),
      rule.classes > 0 && el("h4", "", "The largest classes that would go"),
      el("ul", "", ...rule.largest_classes.map((name) => el("li", "", code(name)))),
    ]);
  };
  const tables = [...Map.groupBy(report.rules, (rule) => rule.source)].map(([source, rules]) => {
    const shown = { app: 10, library: 5, build: 0, manifest: 0 }[source];
    const heading = headings("rule", RULE_SOURCES[source], "", "Alone", "Shared", "Pinned");
    return el("div", "card", heading, someRows(rules, shown, row));
  });
  const lead =
    "Alone: the bytes that go if you delete the rule. Shared: unused bytes that other rules keep too. Pinned: bytes " +
    "that it keeps from being renamed, inlined or merged. Narrow a rule only as far as reflection allows.";
  const rest = ruleCount > report.rules.length && note("The JSON report has the other rules.");
  return section("rules", title, lead, ...tables, rest);
}

/** @param {Facts} facts */
function allocationSection({ report, allocationCount, allocatorCount }) {
  const title = "Allocations removed";
  if (allocationCount === 0) {
    return section("allocations", title, "None. Most are removed in the methods that a baseline profile calls hot.");
  }
  /** @param {RunReport["allocations"][number]} allocator */
  const row = ({ method, classes }) => {
    const names = [...new Set(classes)].map((name) => name.slice(name.lastIndexOf(".") + 1));
    const objects = Object.assign(el("span", "muted", names.join(", ")), { title: classes.join("\n") });
    return el("div", "row allocation", code(method), objects, el("span", "number", count(classes.length)));
  };
  const lead =
    `${counted(allocationCount, "place")} in ${counted(allocatorCount, "method")} where an object is no longer ` +
    "made, or is made only on the paths that need it.";
  const table = el(
    "div",
    "card",
    headings("allocation", "Method", "Objects", "Places"),
    someRows(report.allocations, 8, row),
    allocatorCount > report.allocations.length && note("The JSON report has the other methods."),
  );
  return section("allocations", title, lead, table);
}

/** @param {Facts} facts */
function leftAloneSection({ report }) {
  const total = sum(report.left_alone, (group) => group.count);
  /** @param {Reason} group */
  const row = ({ reason, count: size, methods }) => {
    const sentence = reason.charAt(0).toUpperCase() + reason.slice(1);
    const cells = [el("span", "", sentence), bar(size / total, "old"), el("span", "number", count(size))];
    return drawer("reason", cells, () => [
      size > methods.length && el("h4", "", `The ${methods.length} largest`),
      el("ul", "", ...methods.map((name) => el("li", "", code(name)))),
    ]);
  };
  const table = el("div", "card", headings("reason", "Reason", "", "Methods"), someRows(report.left_alone, 8, row));
  const lead = `${counted(total, "method")} kept the input's instructions. For one of them, dexhone explain tells more.`;
  return section("left-alone", "Methods left alone", total > 0 ? lead : "None.", total > 0 && table);
}

/** @param {Facts} facts */
function fileSection({ report }) {
  /** @param {RunReport["files"][number]} file */
  const row = ({ name, bytes: { before, after }, unchanged }) => {
    const cells = /** @type {const} */ (["raw", "deflated"]).flatMap((measure) => [
      el("span", "number", count(after[measure])),
      el("span", "number muted", change({ before: before[measure], after: after[measure] })),
    ]);
    const remark = unchanged && el("span", "muted", "left as it was");
    return el("div", "row file", el("span", "name", el("code", "", name), remark), ...cells);
  };
  const table = el(
    "div",
    "card",
    headings("file", "File", "Bytes", "", "Deflated", ""),
    someRows(report.files, 8, row),
  );
  const lead = report.deflated_is_exact
    ? "Deflated by zlib at level 9."
    : "Deflated sizes are estimates, a little high.";
  return section("files", "Dex files", lead, table);
}

/**
 * @param {Facts} facts
 * @param {PackageRow[]} packages
 */
function show(facts, packages) {
  const { report, inputs } = facts;
  const name = inputs.length > 3 ? `${inputs[0]} and ${inputs.length - 1} more` : inputs.join(", ");
  const treemap = new Treemap(packages);
  const lead = "Each class has the code that came from it, even where that is inlined now. Click to zoom in.";
  const sections = {
    Owners: ownerSection(facts),
    Classes: section("classes", "Where the bytes are", lead, treemap.element),
    "Keep rules": ruleSection(facts),
    Passes: passSection(facts),
    Allocations: allocationSection(facts),
    "Left alone": leftAloneSection(facts),
    Files: fileSection(facts),
  };
  const links = Object.entries(sections).map(([text, { id }]) => Object.assign(el("a", "", text), { href: `#${id}` }));
  const settings = [`goal ${facts.goal}`, `min-api ${report.min_api}`, counted(report.files.length, "dex file")];
  if (report.millis > 0) settings.push(duration(report.millis));
  const title = el("div", "title", el("h1", "", name), el("span", "muted", settings.join(" · ")));
  document.title = `${name} · Dexhone`;
  document.body.append(
    el("header", "", el("div", "", el("b", "brand", "Dexhone"), el("nav", "", ...links))),
    el("main", "", title, overview(facts), ...Object.values(sections)),
    el("footer", "muted", `Dexhone ${facts.version}`),
  );
  treemap.draw();
}

show(readBlock("facts"), readBlock("class-sizes"));
