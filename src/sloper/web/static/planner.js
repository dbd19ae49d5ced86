// The size planner: reading a survey, and designing its size chart.

import { JobRunner, deleteResource, uploadFile } from "./api.js";
import { disableChartActions, enableChartActions, hideChartActions } from "./chart_actions.js";
import { invalidateChart, previewCoverage, removeChart, showChart } from "./chart_view.js";
import { createEmptyCorrections, showColumns } from "./column_editor.js";
import { readDesignOptions, readIssueMeasures, showIssueChoices, updateDesignControls } from "./design_options.js";
import { byId, formatLabels, setChildren } from "./dom.js";
import { TYPING_DEBOUNCE_MS, onFileSelected, preserveLengthUnits, readForm, showFileName } from "./forms.js";
import { clearErrors, showError } from "./messages.js";
import { ToleranceEditor } from "./tolerance_editor.js";

const SAMPLE_PERSON_COUNT = 3000;
const DESIGN_DEBOUNCE_MS = 250;
const SURVEY_HINT = "Correct this in step 1, or choose other measurements under “Tolerances”.";
const form = byId("design");
const toleranceEditor = new ToleranceEditor(byId("tolerances"), byId("limits"), refreshDesign);
const sampleRunner = new JobRunner(byId("sample-progress"));
const checkRunner = new JobRunner(byId("check-progress"), () => {
  showCheckError({ message: "Reading the survey was cancelled." });
  byId("retry-check").focus();
});
const designRunner = new JobRunner(byId("design-progress"), () => {
  abortDesign("Cancelled.");
  byId("retry-design").focus();
});
let surveyOptions; // the survey's file id, and the options for reading it
let checkResult;
let uploadId;
let latestLoader;
let designTimer;
let designOptions = JSON.stringify(readDesignOptions()); // as of the last edit

/** Replace the survey with the stored file that `loadFile` returns. */
async function selectSurvey(loadFile) {
  clearErrors(byId("upload"));
  sampleRunner.stopJob();
  latestLoader = loadFile;
  try {
    const file = await loadFile();
    if (!file || latestLoader !== loadFile) return; // a slow upload must not replace a later selection
    if (uploadId) deleteResource(`files/${uploadId}`);
    uploadId = file.isSample ? undefined : file.id;
    surveyOptions = { file: file.id, ...createEmptyCorrections() };
    checkResult = undefined;
    form.elements.wearers.value = "";
    showFileName(byId("survey-file"), file.name);
    setChildren(byId("columns"));
    removeChart();
    hideChartActions();
    byId("design-step").hidden = true;
    startCheck();
  } catch (error) {
    showError(byId("upload"), { ...error, field: "survey" });
  }
}

/** Generate a synthetic survey of people of `sex`. Return its stored file, or undefined if the job was stopped. */
async function generateSample(sex) {
  const job = await sampleRunner.runJob("sample", { people: SAMPLE_PERSON_COUNT, sex }, "Generating people");
  return job && { ...job.files[0], isSample: true };
}

/** Run `checkSurvey` in the background, and show its error if it fails. */
function startCheck() {
  clearErrors(byId("upload"));
  checkSurvey().catch(showCheckError);
}

/** Read the survey with /api/check, show the controls that apply to it, and then design its size chart. */
async function checkSurvey() {
  cancelDesign();
  invalidateChart("Reading the survey");
  byId("retry-check").hidden = true;
  const job = await checkRunner.runJob("check", { survey: surveyOptions, unit: readForm(form).unit }, "Reading");
  if (!job) return;
  const { figures } = job.result;
  if (surveyOptions.sheet) figures.sheets = checkResult.figures.sheets; // with `sheet` set, the result lists only that one
  checkResult = job.result;
  surveyOptions.sheet ??= figures.sheet ?? undefined; // otherwise the design could select a different sheet
  byId("design-step").hidden = !figures.columns.length;
  if (!figures.columns.length) hideChartActions();
  const hasBothSexes = figures.sexes.female && figures.sexes.male;
  form.elements.wearers[0].closest("fieldset").hidden = !hasBothSexes;
  if (!hasBothSexes) form.elements.wearers.value = "";
  showIssueChoices(figures.columns);
  refreshDesign();
}

/** Show an `error` from reading the survey, with a retry button unless the file has expired. */
function showCheckError(error) {
  abortDesign("No chart yet.");
  showError(byId("upload"), { ...error, field: "survey" });
  byId("retry-check").hidden = error.code === "file_not_found";
}

/** Cancel the design and remove the chart, leaving `statusText` and a button to retry. */
function abortDesign(statusText) {
  cancelDesign();
  removeChart(statusText);
  hideChartActions();
  byId("retry-design").hidden = false;
}

/** Stop any pending design, and discard everything derived from the previous chart. */
function cancelDesign() {
  clearTimeout(designTimer);
  designRunner.stopJob();
  disableChartActions();
  clearErrors(form);
  byId("retry-design").hidden = true;
}

/** Redraw the survey's columns, dim the size chart, and design it again after `delayMs`. */
function refreshDesign(delayMs) {
  showColumns(byId("columns"), checkResult, surveyOptions, [...new Set([...toleranceEditor.measures, ...readIssueMeasures()])], startCheck);
  invalidateChart("Designing");
  scheduleDesign(delayMs);
}

/** Cancel any pending design, and start another after `delayMs` if the survey has any columns. */
function scheduleDesign(delayMs = DESIGN_DEBOUNCE_MS) {
  cancelDesign();
  if (checkResult.figures.columns.length) designTimer = setTimeout(designChart, delayMs);
}

/** Design a size chart from the form's values with /api/sizes, and show it or the error. */
async function designChart() {
  const { garment, unit, wearers, sizes: sizeCount } = readForm(form);
  const { mix, ...options } = readDesignOptions();
  const survey = { ...surveyOptions, where: wearers ? [`sex=${wearers}`] : [] };
  const sharedFields = structuredClone({ survey, garment, unit, fit: toleranceEditor.fit, mix });
  try {
    const job = await designRunner.runJob("sizes", { ...sharedFields, ...options, sizes: sizeCount }, "Designing");
    if (!job) return;
    showChart(job.result);
    enableChartActions(job, sharedFields, options.issue_by);
  } catch (error) {
    abortDesign("No chart yet.");
    byId("retry-design").hidden = Boolean(error.field); // the same input would fail again
    showError(form, adaptDesignError(error));
  }
}

/** Return `error` in terms of this page's controls, if it is about the tolerances, the issue measurements or the survey. */
function adaptDesignError(error) {
  const { code, field, measurement } = error;
  if (field === "fit") return toleranceEditor.adaptError(error);
  if (code === "missing_column" && readIssueMeasures().includes(measurement) && !toleranceEditor.measures.includes(measurement)) {
    return { field: "issue_by", message: `No column is read as ${formatLabels([measurement])}. Correct this in step 1, or choose other measurements here.` };
  }
  if (field !== "survey" || code === "file_not_found") return error;
  const textParts = code === "missing_column" && measurement ? [`No column is read as ${formatLabels([measurement])}.`] : error.text_parts;
  return { text_parts: textParts, hint_parts: [SURVEY_HINT] };
}

/** Synchronise the slider and the number input for the size count, preview the coverage, and schedule a design. */
function handleSizeCountInput({ target }) {
  byId(target.id === "sizes" ? "slider" : "sizes").value = target.value;
  if (target.value && target.checkValidity()) previewCoverage(Number(target.value));
  else invalidateChart("Designing");
  scheduleDesign();
}

toleranceEditor.loadDefaults(readForm(form));
updateDesignControls();
preserveLengthUnits(form, document);
onFileSelected(byId("survey-file"), (file) => selectSurvey(() => uploadFile(file)));
for (const button of document.querySelectorAll("[data-sample]")) {
  button.addEventListener("click", () => selectSurvey(() => generateSample(button.dataset.sample)));
}
byId("retry-check").addEventListener("click", () => {
  byId("survey-file").focus();
  startCheck();
});
byId("retry-design").addEventListener("click", () => {
  byId("slider").focus();
  refreshDesign();
});
form.addEventListener("input", (event) => {
  const { id, name, type, value } = event.target;
  updateDesignControls();
  const previousOptions = designOptions;
  designOptions = JSON.stringify(readDesignOptions());
  if (["issue-by", "names"].includes(id) && designOptions === previousOptions) return; // the choice only revealed further controls
  if (name === "garment") toleranceEditor.loadDefaults(readForm(form));
  if (id === "slider" || id === "sizes") {
    handleSizeCountInput(event);
  } else if (name === "unit") {
    toleranceEditor.renderRows(value);
    startCheck();
  } else {
    refreshDesign(type === "text" ? TYPING_DEBOUNCE_MS : DESIGN_DEBOUNCE_MS);
  }
});
