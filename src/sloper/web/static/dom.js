// Building DOM elements and formatting values. User-supplied text is only ever inserted as text nodes.

export const config = JSON.parse(document.getElementById("config").textContent);
export const byId = (id) => document.getElementById(id);
export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** Return the display label of the measurement or option `name`. */
export const getLabel = (name) => config.measurements[name]?.label ?? capitalise(name.replaceAll("_", " "));
/** Return the labels of the measurements `names` as a lower-case list: "height, weight and age". */
export const formatLabels = (names) => new Intl.ListFormat("en-GB").format(names.map((name) => getLabel(name).toLowerCase()));
export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const convertUnit = (value, fromUnit, toUnit) => (value * config.unitFactors[fromUnit]) / config.unitFactors[toUnit];
/** Return the measurements `names` as [value, label] pairs for a menu, sorted by label. */
export const listMeasurementOptions = (names) => names.map((name) => [name, getLabel(name)]).sort((a, b) => a[1].localeCompare(b[1]));
export const parseSvg = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;

/** Return `fraction` as a percentage. An exact tie rounds to even, so that it matches the server's text. */
export function formatPercent(fraction, decimals = 0) {
  const format = new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals, roundingMode: "halfEven" });
  return `${format.format((100 * fraction).toFixed(20))}%`;
}

/** Return the unit to display the measurement `name` in: `lengthUnit`, "years", or for a mass "lb" with inches and otherwise "kg". */
export function getDisplayUnit(name, lengthUnit) {
  return { mass: lengthUnit === "in" ? "lb" : "kg", time: "years" }[config.measurements[name]?.kind] ?? lengthUnit;
}

/** Create an element, in the manner of hyperscript. */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  setChildren(element, children);
  return element;
}

/** Replace the children of `element`. Arrays are flattened, and falsy values are omitted. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** Create a select element from `options`, which are [value, label] pairs. */
export function renderSelect(options, selectedValue, properties) {
  return h("select", properties, options.map(([value, label]) => h("option", { value, selected: value === selectedValue }, label)));
}

export const renderNotices = (lines) => lines.map((line) => h("p", { className: "notice" }, line));
export const renderNote = (sentences) => sentences.length > 0 && h("p", { className: "note" }, sentences.join(" "));
export const renderHeadline = (value, caption) => h("p", { className: "headline" }, h("strong", {}, value), h("span", {}, caption));

export const renderParagraphs = (lines) => lines.filter(Boolean).map((line) => h("p", {}, line));

/** Render the fractions of people with a `good`, an acceptable and a `poor` fit, as a bar and its legend. */
export function renderFitBar(good, poor, formatShare = (share) => formatPercent(share, 1)) {
  const shares = Object.entries({ good, acceptable: Math.max(1 - good - poor, 0), poor });
  const segments = shares.map(([className, share]) => h("i", { className, style: `width: ${100 * share}%` }));
  const labels = shares.map(([className, share]) => h("span", { className }, h("b", {}, formatShare(share)), ` ${className} `));
  return [h("div", { className: "fit-bar", ariaHidden: "true" }, segments), h("p", { className: "fit-shares" }, labels)];
}

/** Render a header row with a cell that spans each run of `columns` in the same group, if any has a group. */
function renderColumnGroups(columns) {
  const starts = [...columns.keys()].filter((index) => index === 0 || columns[index].group !== columns[index - 1].group);
  const cells = starts.map((start, index) => h("th", { colSpan: (starts[index + 1] ?? columns.length) - start }, columns[start].group));
  return columns.some(({ group }) => group) && h("tr", { className: "column-groups" }, cells);
}

/** Render a table of an API result. Its `marked` key is the index of the row to highlight. */
export function renderTable({ title, note, columns, rows, marked: highlightIndex }) {
  const renderCells = (tag, texts) => texts.map((text, index) => h(tag, { className: columns[index].style }, text));
  const head = h("thead", {}, renderColumnGroups(columns), h("tr", {}, renderCells("th", columns.map((column) => column.title))));
  const body = rows.map((row, index) => h("tr", { className: index === highlightIndex ? "highlighted" : "" }, renderCells("td", row)));
  const container = { className: "table-scroll", tabIndex: 0, role: "group", ariaLabel: title || "Table" };
  return [title && h("h3", {}, title), note && renderNote([note]), h("div", container, h("table", {}, head, h("tbody", {}, body)))];
}

/** Render a link to each of a job's top-level files, and one to the archive of all its files. */
export function renderFileList(job, archiveName) {
  const formatFileSize = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
  const renderLink = ({ id, name }) => h("a", { href: `/api/files/${id}`, ...(name.endsWith(".html") ? { target: "_blank" } : { download: name }) }, name);
  const items = job.files.filter(({ name }) => !name.includes("/")).map((file) => h("li", {}, renderLink(file), h("small", {}, formatFileSize(file.size))));
  const archiveLink = h("a", { href: `/api/jobs/${job.id}/zip`, download: archiveName }, `All ${job.files.length} files, as ${archiveName}`);
  return h("ul", { className: "files" }, items, h("li", {}, archiveLink));
}

/** Make the browser download `blob` as `fileName`. */
export function saveBlob(blob, fileName) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
