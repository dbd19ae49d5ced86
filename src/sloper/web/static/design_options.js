// The planner's controls that do not map directly to a request field: what is measured at issue, size names and the kind of grid.

import { byId, config, h, listMeasurementOptions, setChildren } from "./dom.js";
import { readOptions } from "./forms.js";

const CUSTOM_ISSUE = "custom";

/** Return the measurements taken at issue, or an empty array if they are all of the chart's. */
export function readIssueMeasures() {
  const { value } = byId("issue-by");
  if (byId("issue-by").matches(":disabled")) return [];
  if (value !== CUSTOM_ISSUE) return value.split(",").filter(Boolean);
  return [...byId("issue-choices").querySelectorAll(":checked")].map((checkbox) => checkbox.value);
}

/** Offer each measurement among the survey's `columns` as one that is taken at issue, keeping those already checked. */
export function showIssueChoices(columns) {
  const container = byId("issue-choices");
  const checkedNames = [...container.querySelectorAll(":checked")].map((checkbox) => checkbox.value);
  const names = new Set(columns.map((column) => column.read_as).filter((name) => name in config.measurements));
  const renderChoice = ([value, label]) => h("label", { className: "checkbox" }, h("input", { type: "checkbox", value, checked: checkedNames.includes(value) }), label);
  setChildren(container, listMeasurementOptions([...names]).map(renderChoice));
}

/** Show and enable only the controls that apply to the selected method, naming scheme and issue measurements. */
export function updateDesignControls() {
  const methodOptions = config.methodOptions[byId("method").value];
  for (const field of document.querySelectorAll("[data-method-option]")) {
    field.hidden = field.disabled = !methodOptions.includes(field.dataset.methodOption);
  }
  byId("issue-choices").hidden = byId("issue-by").value !== CUSTOM_ISSUE;
  byId("house-names").hidden = byId("house-names").disabled = !byId("house-names-option").selected;
  byId("names").name = byId("house-names").hidden ? "names" : ""; // an error about `names` belongs to the control that set it
}

/** Return the fields of a /api/sizes request that the method, the further options and "Measured at issue" set. */
export function readDesignOptions() {
  const { staggered: isStaggered, ...options } = readOptions(byId("chart-options"));
  return { ...options, ...(isStaggered && { plain: false, loss: "fit" }), issue_by: readIssueMeasures() };
}
