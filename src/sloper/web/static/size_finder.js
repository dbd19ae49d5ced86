// The "Find my size" page, which recommends a garment size from a size chart and a person's measurements.

import { deleteResource, fetchExampleChart, getJson, postJson, uploadFile } from "./api.js";
import { byId, formatLabels, h, renderNote, renderNotices, renderTable, setChildren } from "./dom.js";
import { coalesceCalls, onFileSelected, readForm, readOptions, showFileName } from "./forms.js";
import { MeasurementInputs } from "./measurement_inputs.js";
import { clearErrors, formatMessages, showError } from "./messages.js";
import { renderRange, renderRecommendation } from "./size_recommendation.js";

const BASIC_MEASURES = ["stature", "weight"];
const SEX_BY_EXAMPLE = { "example:shirt": "male", "example:leggings": "female" };
const ERROR_PLACEHOLDER = "No size can be recommended until the error in the form is corrected.";
const EXPIRED_CHART_ERROR = { field: "chart", message: "The planner has replaced this chart, or it has expired. Open this page from the planner again." };
const form = byId("size-finder");
const measurementInputs = new MeasurementInputs(form, byId("person"), () => updateRecommendation());
const uploads = new Map(); // keyed by an example's garment, or by the user's File
let userFile;
let chartInfo = {}; // the result of /api/check/chart, and the `cacheKey` of its request

/** Request a garment size for the form's current chart and measurements, and show it, a prompt or the error. */
const updateRecommendation = coalesceCalls(async (isSuperseded) => {
  const { chart: selection, sex, unit, garment } = readForm(form);
  const isUpload = selection === "upload";
  byId("upload-panel").hidden = !isUpload;
  clearErrors(form);
  try {
    const chart = await resolveChart(selection);
    await loadChartInfo(chart, unit);
    const { measurements, hasErrors } = measurementInputs.readValues();
    if (!chart) return showPlaceholder("Choose the file of your chart.");
    if (hasErrors) return showPlaceholder(ERROR_PLACEHOLDER);
    if (!Object.keys(measurements).length) return showPlaceholder("Type your height and weight.");
    const request = { chart, measurements, unit, sex: sex || SEX_BY_EXAMPLE[selection], garment: isUpload && garment ? garment : null };
    showAssignment(await postJson("assign", request), unit);
  } catch (error) {
    const isExpired = error.code === "file_not_found";
    if (isExpired && uploads.size) {
      uploads.clear(); // the page still has the file, so the next run uploads it again
      updateRecommendation();
    } else {
      showPlaceholder(ERROR_PLACEHOLDER);
      if (!isSuperseded()) showError(form, isExpired ? EXPIRED_CHART_ERROR : error);
    }
  }
});

/** Return the request's `chart` for `selection`, which is "id:ID", "example:GARMENT" or "upload". Upload it if necessary. */
async function resolveChart(selection) {
  const [kind, name] = selection.split(/:(.*)/);
  if (kind === "id") return { file: name };
  const uploadKey = name ?? userFile;
  if (!uploadKey) return undefined;
  if (!uploads.has(uploadKey)) {
    clearChartInfo();
    uploads.set(uploadKey, await uploadFile(name ? await fetchExampleChart(name) : uploadKey));
  }
  return { file: uploads.get(uploadKey).id, ...(kind === "upload" && readOptions(byId("chart-options"))) };
}

/** Read the size chart `chart` into `chartInfo`, unless it is cached, and show an input for each of its measurements. */
async function loadChartInfo(chart, unit) {
  const cacheKey = JSON.stringify([chart, unit]);
  if (cacheKey === chartInfo.cacheKey) return;
  clearChartInfo();
  chartInfo = { cacheKey, ...(chart && (await postJson("check/chart", { chart, unit }))) };
  const { issue_by: issueMeasures = [], measures = [] } = chartInfo.figures ?? {};
  measurementInputs.showRows([...new Set([...BASIC_MEASURES, ...issueMeasures, ...measures])]);
}

/** Discard `chartInfo` and the recommended size immediately, because reading another chart can take seconds. */
function clearChartInfo() {
  chartInfo = {};
  showPlaceholder("Reading the chart…");
}

/** Show `text` instead of a recommended size. */
function showPlaceholder(text) {
  byId("placeholder").textContent = text;
  showAssignment();
}

/** Show the size chart. If there is an `assignment` (the result of /api/assign), highlight its size and show its ranges in `unit`. */
function showAssignment(assignment, unit) {
  const { figures, tables, summary = [] } = chartInfo;
  const notes = formatMessages(chartInfo, summary);
  const measurements = Object.entries(assignment?.measurements ?? {});
  byId("placeholder").hidden = Boolean(assignment);
  byId("full-chart").hidden = !tables;
  setChildren(byId("chart-summary"), figures && renderNote([`${figures.sizes.length} sizes, by ${formatLabels(figures.measures)}.`, ...notes]));
  if (tables) {
    const highlightIndex = figures.sizes.indexOf(assignment?.size);
    setChildren(byId("sizes"), renderTable({ ...tables[0], title: "", marked: highlightIndex }), renderNote(notes));
  }
  // Here `low` and `high` are the size's range, not a prediction interval.
  measurementInputs.showEstimates(Object.fromEntries(measurements.map(([name, measurement]) => [name, { ...measurement, low: null }])));
  setChildren(byId("recommendation"), assignment && [renderRecommendation(assignment), renderNotices(formatMessages(assignment, assignment.warnings))]);
  setChildren(byId("ranges"), measurements.map(([name]) => renderRange(assignment, name, unit)));
}

onFileSelected(byId("chart-file"), (file) => {
  if (uploads.has(userFile)) deleteResource(`files/${uploads.get(userFile).id}`);
  userFile = file;
  showFileName(byId("chart-file"), file.name);
  updateRecommendation();
});
form.addEventListener("input", updateRecommendation);
measurementInputs.showRows(BASIC_MEASURES);

const plannerChartId = sessionStorage.getItem("chart");
const storedCharts = (await getJson("charts").catch(() => [])).map((id) => [id, id]);
if (plannerChartId) storedCharts.unshift([plannerChartId, "The chart from the size planner"]);
byId("chart").prepend(...storedCharts.map(([id, label]) => h("option", { value: `id:${id}` }, label)));
if (storedCharts.length) byId("chart").selectedIndex = 0;
updateRecommendation();
