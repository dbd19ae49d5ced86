// Displaying the API's messages from their code, fields and parts. Nothing here parses their text.

import { getLabel, h } from "./dom.js";

// Replacements for the messages whose API wording names files, options or commands that a page does not show.
const MESSAGE_BY_CODE = {
  file_not_found: "The file has expired, or Sloper was restarted. Choose it again.",
  no_common_length: "The two charts share no measurement. Is this one for the same garment?",
};
const HINT_BY_CODE = {
  group_gap: "To narrow the gap, design for one sex at a time under “For”, or give the group more weight under “Mix”.",
  not_text: "Save it as an Excel workbook, or as “CSV UTF-8”.",
  sex_unspecified: "If it is for one sex, choose it in step 1 or 2.",
  transposed_table: "Use a row for each person and a column for each measurement.",
};

let errorCount = 0;

/** Return the first visible, enabled control in `container` that has one of `names`, trying them in order. */
function findControl(container, names) {
  const controls = [...container.querySelectorAll("[name]:not(:disabled)")].filter((control) => !control.closest("[hidden]"));
  return names.flatMap((name) => controls.filter((control) => name && control.name === name))[0];
}

// The option "chart.sheet" is the control named "sheet", and "hip_girth" is "measurements.hip_girth".
const listControlNames = (option) => (option ? [option, option.split(".").at(-1), `measurements.${option}`] : []);

/** Return the label text of the control for the API option `option` in `container`, or undefined if none is visible. */
function findOptionLabel(container, option) {
  const control = findControl(container, listControlNames(option));
  return control?.closest(".field").querySelector("legend, label:not(.dropzone)")?.textContent;
}

/** Return whether every option that `parts` refers to has a control in `container`. */
export const hasControls = (parts, container) => parts.every((part) => !part.option || findOptionLabel(container, part.option));

/** Return a message's text and hint. Its parts are strings and { option } references, each replaced by the label of its control in `container`. */
export function formatMessage(details, container) {
  const { code, message, text_parts: textParts = [message], hint_parts: hintParts = [] } = details;
  if (code in MESSAGE_BY_CODE) return MESSAGE_BY_CODE[code];
  const formatPart = (part, index) => {
    if (!part.option) return part;
    const label = findOptionLabel(container, part.option) ?? getLabel(part.option.split(".").at(-1));
    return index === 0 ? label : `“${label}”`;
  };
  const hint = HINT_BY_CODE[code] ?? (hasControls(hintParts, container) ? hintParts.map(formatPart).join("") : "");
  return `${textParts.map(formatPart).join("")} ${hint}`.trim();
}

/** Return the code, fields and parts of one of the messages in `result`. */
export const getDetails = (result, message) => result.details.find((details) => details.message === message) ?? { message };

/** Return the display text of `messages`, which are from `result`. */
export function formatMessages(result, messages, container = document) {
  return messages.map((message) => formatMessage(getDetails(result, message), container));
}

/** Show `error` beside the control that caused it, or else in the form's error area. Return its element. */
export function showError(form, error) {
  const { option, measurement, field } = error;
  const segments = field?.split(".") ?? [];
  const parentFields = segments.map((_, index) => segments.slice(0, -index - 1).join(".")); // "charts.0", then "charts"
  const control = findControl(form, [...listControlNames(option), ...listControlNames(field), ...parentFields, `measurements.${measurement}`]);
  const element = h("p", { className: "error", role: "alert", id: `error-${++errorCount}` }, formatMessage(error, form));
  if (!control) return (form.querySelector(".form-errors") ?? form).appendChild(element);
  if (control.type !== "fieldset") control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-errormessage", element.id);
  control.closest("details")?.setAttribute("open", "");
  return control.closest(".field").appendChild(element);
}

/** Remove the error messages and ARIA attributes that `showError` added to `form`. */
export function clearErrors(form) {
  for (const element of form.querySelectorAll(".error")) element.remove();
  for (const control of form.querySelectorAll("[aria-errormessage]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}
