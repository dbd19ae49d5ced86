// The designed chart's fit classes, plots and tables.

import { byId, formatCount, formatPercent, h, renderFitBar, renderNote, renderNotices, renderParagraphs, renderTable, setChildren } from "./dom.js";
import { formatMessages, getDetails, hasControls } from "./messages.js";

const PLOT_CONFIG = { displayModeBar: false, responsive: true };
const SAMPLE_SIZE_CODES = ["rows_excluded", "people_used"]; // missing values can leave far fewer people than step 1 counts
const GROUP_LABELS = { female: "women", male: "men" };
const LOOKUP_TITLE = "Look-up table";
let currentResult;

/** Show the `result` of /api/sizes: the size chart's shares of each fit class, plots and tables. */
export function showChart(result) {
  currentResult = result;
  const { figures, drawings, summary, notes, warnings, tables } = result;
  const formatAxes = ({ layout }) => [layout.xaxis, layout.yaxis].map((axis) => axis.title.text.split(",")[0]).join(" and ");
  const axesMenu = byId("density-axes");
  setChildren(axesMenu, drawings.people.map((plot, index) => h("option", { value: index, selected: String(index) === axesMenu.value }, formatAxes(plot))));
  axesMenu.hidden = drawings.people.length < 2;
  const [coverage, low, high] = ["value", "low", "high"].map((key) => formatPercent(figures.fitted[key], 1));
  const fitClasses = [renderFitBar(figures.fitted.value, figures.poor.value), renderWorstGroup(figures.worst_group)];
  setHeadline(coverage, `of held-out people get a good fit from ${formatCount(figures.sizes, "size")} (95% interval ${low} to ${high})`, fitClasses);
  byId("plots").hidden = false;
  // The headline gives the markers' values, whose labels could overlap at this width.
  drawPlot("curve-plot", { ...drawings.curve, data: drawings.curve.data.map((trace) => (trace.texttemplate ? { ...trace, mode: "markers" } : trace)) });
  drawDensityPlot();
  const sampleSizeNotes = notes.filter((note) => SAMPLE_SIZE_CODES.includes(getDetails(result, note).code));
  const applicableSummary = summary.filter((message) => hasControls(getDetails(result, message).text_parts ?? [], document));
  const [recommendation, ...findings] = formatMessages(result, applicableSummary);
  const [sizesTable, ...otherTables] = tables.filter(({ title }) => !title.startsWith(LOOKUP_TITLE));
  const lookupTables = tables.filter(({ title }) => title.startsWith(LOOKUP_TITLE)).map(renderLookupTable);
  const details = h("details", {}, h("summary", {}, "The grade, and how it was tested"), renderParagraphs(findings), otherTables.map(renderTable), renderNote(formatMessages(result, notes)));
  setChildren(byId("findings"), renderParagraphs([recommendation]), renderNotices(formatMessages(result, warnings)));
  setChildren(byId("chart"), renderTable(sizesTable), renderNote(sampleSizeNotes), lookupTables, details);
  setStale(false);
}

/** Render a look-up `table`, collapsed unless its `index` is 0. In a grid, lines separate the cells of different sizes. */
function renderLookupTable(table, index) {
  const isGrid = table.columns.some(({ group }) => group);
  const element = h("details", { className: isGrid ? "lookup lookup-grid" : "lookup", open: index === 0 }, h("summary", {}, table.title), renderTable({ ...table, title: "", note: "" }), renderNote([table.note]));
  if (!isGrid) return element;
  for (const [rowIndex, row] of table.rows.entries()) {
    for (const [columnIndex, { classList }] of [...element.querySelector("tbody").rows[rowIndex].cells].entries()) {
      if (columnIndex === 0) continue;
      classList.toggle("top-edge", row[columnIndex] !== table.rows[rowIndex - 1]?.[columnIndex]);
      classList.toggle("left-edge", columnIndex === 1 || row[columnIndex] !== row[columnIndex - 1]);
    }
  }
  return element;
}

/** Render the fit classes of the `group` that has the smallest share of good fits, if the survey has several groups. */
function renderWorstGroup(group) {
  if (!group) return undefined;
  const [good, poor] = [group.fitted, group.poor].map(({ value }) => formatPercent(value, 1));
  return h("p", { id: "worst-group" }, "Worst served: ", h("b", {}, `${GROUP_LABELS[group.name] ?? group.name}, ${good} good`), ` and ${poor} poor.`);
}

/** Show the fit classes of `sizeCount` sizes, interpolated on the current chart's curve, until the new design arrives. */
export function previewCoverage(sizeCount) {
  setStale(true);
  const curve = currentResult?.figures.curve ?? [];
  const upperIndex = curve.findIndex((point) => point.sizes >= sizeCount);
  if (upperIndex < 0 || curve[0].sizes > sizeCount) return setHeadline("…", `Designing ${formatCount(sizeCount, "size")}`);
  const lowerPoint = curve[Math.max(upperIndex - 1, 0)];
  const upperPoint = curve[upperIndex];
  const upperWeight = (sizeCount - lowerPoint.sizes) / (upperPoint.sizes - lowerPoint.sizes || 1);
  const [coverage, poor] = ["fitted", "poor"].map((key) => (1 - upperWeight) * lowerPoint[key].value + upperWeight * upperPoint[key].value);
  const plot = byId("curve-plot");
  const markerIndices = [...plot.data.keys()].filter((index) => plot.data[index].texttemplate); // the good fits, then the poor
  Plotly.restyle(plot, { x: [[sizeCount]], y: [[coverage], [poor]] }, markerIndices);
  const formatShare = (share) => `≈ ${formatPercent(share)}`;
  return setHeadline(formatShare(coverage), `of held-out people should get a good fit from ${formatCount(sizeCount, "size")}`, renderFitBar(coverage, poor, formatShare));
}

/** Dim the size chart while its replacement is designed, and show `statusText` as the caption. */
export function invalidateChart(statusText) {
  currentResult = undefined;
  setHeadline("…", statusText);
  setStale(true);
  byId("curve-plot").classList.add("stale");
  byId("plots").hidden = !byId("curve-plot").data;
}

/** Remove the size chart, so that it is not mistaken for a current result, and show `statusText` as the caption. */
export function removeChart(statusText = "") {
  invalidateChart(statusText);
  byId("coverage").textContent = "";
  for (const id of ["curve-plot", "density-plot"]) Plotly.purge(byId(id));
  byId("plots").hidden = true;
  for (const id of ["findings", "chart"]) setChildren(byId(id));
}

/** Show the formatted coverage `value` in large type, with its `caption`, and the elements `fitClasses` below. */
function setHeadline(value, caption, fitClasses) {
  setChildren(byId("fit-classes"), fitClasses);
  byId("coverage").textContent = value;
  byId("coverage-note").textContent = caption;
}

/** Dim or restore the density plot and the tables. The coverage curve is always restored, since it holds for any size count. */
function setStale(isStale) {
  byId("curve-plot").classList.remove("stale");
  for (const id of ["findings", "density-plot", "chart"]) byId(id).classList.toggle("stale", isStale);
}

/** Draw a plotly.js figure in the element `id`. The figure is cloned, because plotly.js mutates it. */
function drawPlot(id, { data, layout }) {
  const xaxis = { ...layout.xaxis, dtick: undefined }; // its tick spacing is for the wider report
  Plotly.react(byId(id), structuredClone(data), structuredClone({ ...layout, xaxis, height: undefined }), PLOT_CONFIG);
}

/** Plot the surveyed people on the pair of measurements that the axes menu selects. */
function drawDensityPlot() {
  if (currentResult) drawPlot("density-plot", currentResult.drawings.people[byId("density-axes").value]);
}

byId("density-axes").addEventListener("input", (event) => {
  event.stopPropagation(); // the form's listener would design the chart again
  drawDensityPlot();
});
