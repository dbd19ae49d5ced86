// The planner's steps that use a designed chart: comparing it with the chart in service (the one in use now), ordering and grading.

import { JobRunner, deleteResource, fetchExampleChart, uploadFile } from "./api.js";
import { byId, capitalise, config, formatCount, formatLabels, formatPercent, h, renderFileList, renderFitBar, renderHeadline, renderNote, renderNotices, renderParagraphs, renderTable, setChildren } from "./dom.js";
import { TYPING_DEBOUNCE_MS, onFileSelected, readOptions, selectStyleFieldset, showFileName } from "./forms.js";
import { clearErrors, formatMessages, showError } from "./messages.js";

const EXPIRED_CHART_ERROR = { message: "The chart has expired, or Sloper was restarted. Choose the survey again in step 1." };
const runners = Object.fromEntries(["compare", "order", "grade"].map((formId) => [formId, new JobRunner(byId(`${formId}-progress`))]));
const sections = [byId("compare-step"), byId("export-step")];
let design; // the designed chart's file id, the request fields that later jobs share with its design, and its issue measurements
let chartInService; // its upload, and its `exampleGarment` if it is an example
let compareTimer;

/** Enable the steps for the size chart that `job` designed. `sharedFields` are the request fields that their jobs reuse, and `issueMeasures` its `issue_by`. */
export function enableChartActions(job, sharedFields, issueMeasures) {
  const { garment } = sharedFields;
  const { hasExampleChart } = config.garments[garment];
  design = { chart: job.files.find(({ name }) => name === "chart.json").id, sharedFields, issueBy: issueMeasures.length ? issueMeasures : ["all"] };
  sessionStorage.setItem("chart", design.chart);
  byId("grade").hidden = !selectStyleFieldset(byId("grade"), garment);
  byId("example-offer").hidden = !hasExampleChart;
  setChildren(byId("chart-files"), renderFileList(job, "chart.zip"), h("a", { href: "/find-my-size", target: "_blank", rel: "opener" }, "Find someone's size in it"));
  for (const section of sections) Object.assign(section, { hidden: false, inert: false }).classList.remove("stale");
  if (!chartInService) return;
  const isOtherGarment = chartInService.exampleGarment && chartInService.exampleGarment !== garment;
  if (!isOtherGarment) compareCharts();
  else if (hasExampleChart) selectExampleChart();
}

/** Forget the designed chart, stop the jobs that use it, clear their results and dim their sections. */
export function disableChartActions() {
  design = undefined;
  sessionStorage.removeItem("chart");
  clearTimeout(compareTimer);
  for (const [formId, runner] of Object.entries(runners)) {
    clearErrors(byId(formId));
    runner.stopJob();
  }
  for (const id of ["comparison", "order-files", "order-result", "grade-files", "grade-result"]) setChildren(byId(id));
  for (const section of sections) Object.assign(section, { inert: true }).classList.add("stale");
}

export function hideChartActions() {
  for (const section of sections) section.hidden = true;
}

/** Await `action`, and show its error in `form`. */
async function runAction(form, action) {
  clearErrors(form);
  await action().catch((error) => showError(form, error.code === "file_not_found" && error.field !== "charts.0" ? EXPIRED_CHART_ERROR : error));
}

/** Audit the chart in service and the designed chart on the same survey, and show the fit classes of each. Both are issued from the same measurements. */
function compareCharts() {
  const form = byId("compare");
  return runAction(form, async () => {
    const charts = [{ file: chartInService.id, name: "the chart in service", ...readOptions(form) }, { file: design.chart, name: "the new chart" }];
    setChildren(byId("comparison"));
    const job = await runners.compare.runJob("audit", { ...design.sharedFields, charts, issue_by: design.issueBy }, "Scoring");
    if (!job) return;
    const { figures, summary, notes, warnings, details, tables, input_table: inputTable } = job.result;
    const formatLines = (messages) => formatMessages(job.result, messages, form).map(capitalise); // some start with a chart's name
    const sharedMeasures = details.find(({ code }) => code === "criteria_differ")?.measurements; // a subset inflates both coverages
    const coverageCards = Object.entries(figures.charts).map(([name, metrics]) => renderCoverage(name, metrics, sharedMeasures));
    const findings = h("div", { className: "findings" }, renderParagraphs(formatLines(summary)));
    const content = [[...tables, inputTable].map(renderTable), renderNote(formatLines(notes)), renderFileList(job, "audit.zip")];
    const detailsElement = h("details", {}, h("summary", {}, "The figures, and their files"), content);
    setChildren(byId("comparison"), h("div", { className: "scores" }, coverageCards), findings, renderNotices(formatLines(warnings)), detailsElement);
  });
}

/** Render the fit classes of the chart `name`, by the tolerances applied to both charts, since its declared ranges could inflate them. `sharedMeasures` is set if only those measurements were compared. */
function renderCoverage(name, metrics, sharedMeasures) {
  const [good, poor] = (metrics.fitted_alike ? [metrics.fitted_alike, metrics.poor_alike] : [metrics.fitted, metrics.poor]).map((share) => share?.value);
  const caption = `get a good fit from ${formatCount(metrics.sizes, "size")}${sharedMeasures ? `, on ${formatLabels(sharedMeasures)} alone` : ""}`;
  const headline = renderHeadline(good === undefined ? "–" : formatPercent(good, 1), caption);
  const hasDifferentCoverage = metrics.fitted && metrics.fitted.value !== good;
  const note = hasDifferentCoverage && renderNote([`Both charts are judged by the same tolerances. By its own ranges, this chart has ${formatPercent(metrics.fitted.value, 1)} good fits.`]);
  return h("div", {}, h("h3", {}, capitalise(name)), headline, good !== undefined && renderFitBar(good, poor), note);
}

/** Upload the File that `loadFile` returns as the chart in service, and compare it. `exampleGarment` is set for a bundled example. */
function selectChartInService(loadFile, exampleGarment) {
  return runAction(byId("compare"), async () => {
    const file = await uploadFile(await loadFile());
    if (chartInService) {
      deleteResource(`files/${chartInService.id}`);
      byId("compare").reset(); // its options were for the previous file
    }
    chartInService = { ...file, exampleGarment };
    showFileName(byId("current-file"), file.name);
    if (design) await compareCharts();
  });
}

/** Use the bundled example chart of the designed garment as the chart in service. */
function selectExampleChart() {
  const { garment } = design.sharedFields;
  return selectChartInService(() => fetchExampleChart(garment), garment);
}

/** Run a job when the form `formId` is submitted. `buildRequest` takes the form's options, and returns [path, body]. */
function bindJobForm(formId, archiveName, buildRequest) {
  const form = byId(formId);
  const clearResult = () => {
    runners[formId].stopJob();
    for (const suffix of ["files", "result"]) setChildren(byId(`${formId}-${suffix}`));
  };
  const submitJob = async () => {
    clearResult();
    const job = await runners[formId].runJob(...buildRequest(readOptions(form)), "Starting");
    if (!job) return;
    const { figures, summary, warnings, tables } = job.result;
    const formatLines = (messages) => formatMessages(job.result, messages, form);
    setChildren(byId(`${formId}-files`), renderFileList(job, archiveName));
    const [headline, ...findings] = formatLines(summary);
    const fitBar = figures.fit && renderFitBar(figures.fit.fitted.value, figures.fit.poor.value);
    setChildren(byId(`${formId}-result`), h("div", { className: "findings" }, h("h3", {}, headline), fitBar, renderParagraphs(findings)), renderNotices(formatLines(warnings)), renderTable(tables[0]));
  };
  form.addEventListener("input", clearResult);
  form.addEventListener("submit", () => runAction(form, submitJob));
}

onFileSelected(byId("current-file"), (file) => selectChartInService(() => file));
byId("example-chart").addEventListener("click", selectExampleChart);
byId("compare").addEventListener("input", () => {
  runners.compare.stopJob();
  setChildren(byId("comparison"));
  clearTimeout(compareTimer);
  if (chartInService) compareTimer = setTimeout(compareCharts, TYPING_DEBOUNCE_MS);
});
bindJobForm("order", "order.zip", (options) => ["order", { ...design.sharedFields, chart: design.chart, ...options }]);
bindJobForm("grade", "patterns.zip", (style) => [`grade/${design.sharedFields.garment}`, { chart: design.chart, unit: design.sharedFields.unit, ...style }]);
