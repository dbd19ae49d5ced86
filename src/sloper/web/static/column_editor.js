// How each column of a survey was read, with controls to correct it.

import { capitalise, config, formatCount, formatLabels, h, listMeasurementOptions, renderNote, renderNotices, renderSelect, renderTable, setChildren } from "./dom.js";
import { formatMessage, formatMessages, getDetails } from "./messages.js";

const MAX_UNCOLLAPSED_COLUMNS = 8;
const MAX_SUSPECT_CELLS = 12;
const NON_MEASUREMENT_ROLES = [["", "Not used"], ["id", "Id"], ["sex", "Sex"]];
const UNITS_BY_KIND = { length: ["mm", "cm", "m", "in"], mass: ["kg", "lb", "st"], time: ["years", "months"] };
const ENCODINGS = [["", "Automatic"], ["cp1250", "Central European"], ["cp1251", "Cyrillic"], ["cp1253", "Greek"], ["cp1254", "Turkish"], ["shift_jis", "Japanese"], ["gb18030", "Chinese"], ["cp949", "Korean"]];

/** Return the survey options that override how its columns are read, with no override set. */
export const createEmptyCorrections = () => ({ map: {}, ignore: [], column_unit: {}, sex_codes: {} });

/** Render the `result` of /api/check in `form`. An edit mutates `surveyOptions`, and then calls `onChange`. */
export function showColumns(form, result, surveyOptions, requiredMeasures, onChange) {
  const { columns, suspects: suspectCells, error, notes, suspect_count: suspectCount, invalid_rows: invalidRowCount } = result.figures;
  const focusedId = document.activeElement.id;
  const openIds = [...form.querySelectorAll("details[open]")].map(({ id }) => id);
  const handleEdit = (applyEdit) => (event) => {
    applyEdit(event.target);
    onChange();
  };
  const isRelevant = ({ problem, key, read_as: role }) => problem || role === "sex" || requiredMeasures.includes(role) || key in surveyOptions.map || surveyOptions.ignore.includes(key);
  const mainColumns = columns.length <= MAX_UNCOLLAPSED_COLUMNS ? columns : columns.filter(isRelevant);
  const otherColumns = columns.filter((column) => !mainColumns.includes(column));
  const missingMeasures = columns.length ? requiredMeasures.filter((name) => !columns.some((column) => column.read_as === name)) : [];
  const isErrorShownBelow = missingMeasures.length > 0 || [...suspectCells, ...columns].some(({ stops: isFatal }) => isFatal);
  const renderColumns = (subset) => renderColumnTable(subset.map((column) => renderColumnRow(result, column, surveyOptions, handleEdit)));
  const renderSection = (id, title, isOpen, content) => h("details", { id, open: isOpen || openIds.includes(id) }, h("summary", {}, title), content);
  const fileOptions = renderFileOptions(result, surveyOptions, handleEdit);
  setChildren(
    form,
    h("p", { role: "status" }, h("strong", {}, formatHeadcount(result.figures)), columns.length > 0 && " Check how each column was read."),
    error && !isErrorShownBelow && renderNotices(formatMessages(result, [error], fileOptions)),
    missingMeasures.length > 0 && renderNotices([`The chart needs ${formatLabels(missingMeasures)}. Choose each under “Read as”, or change the measurements in step 2.`]),
    fileOptions,
    mainColumns.length > 0 && renderColumns(mainColumns),
    otherColumns.length > 0 && renderSection("other-columns", formatCount(otherColumns.length, "more column"), missingMeasures.length > 0, renderColumns(otherColumns)),
    suspectCount > 0 && renderSection("suspects", `Cells to check: ${suspectCount.toLocaleString("en")}`, invalidRowCount > 0, renderSuspectCells(result)),
    (invalidRowCount > 0 || surveyOptions.skip_invalid) && renderSkipInvalidCheckbox(invalidRowCount, surveyOptions, handleEdit),
    renderNote(formatMessages(result, notes, fileOptions)),
  );
  if (focusedId) document.getElementById(focusedId)?.focus();
}

/** Return a sentence that counts the people read from the survey, by sex where that is known. */
function formatHeadcount({ people: personCount, sexes }) {
  if (!personCount) return "No one could be read yet.";
  if (personCount === 1) return "1 person.";
  const sexCounts = [[sexes.female, "women"], [sexes.male, "men"]].filter(([headcount]) => headcount);
  const sexesText = sexCounts.map(([headcount, noun]) => `${headcount.toLocaleString("en")} ${noun}`).join(" and ");
  return sexes.unknown ? `${personCount.toLocaleString("en")} people${sexesText && `, with ${sexesText}`}.` : `${sexesText}.`;
}

/** Render the table of survey columns from `rows`, which has one <tr> for each column. */
function renderColumnTable(rows) {
  const headers = ["Column", "First cells", "Read as", "Unit", "Values"].map((title) => h("th", {}, title));
  return h("div", { className: "table-scroll" }, h("table", { className: "columns" }, h("thead", {}, h("tr", {}, headers)), h("tbody", {}, rows)));
}

/** Render the <tr> of a survey `column`, with menus for its role (a measurement, "id" or "sex") and unit. `handleEdit` wraps an edit of `surveyOptions` as an event handler. */
function renderColumnRow(result, column, surveyOptions, handleEdit) {
  const { key, header, unit, read_as: role, unit_from: unitSource } = column;
  const columnIndex = result.figures.columns.indexOf(column);
  const setRole = ({ value }) => {
    surveyOptions.ignore = [...surveyOptions.ignore.filter((ignoredKey) => ignoredKey !== key), ...(value ? [] : [key])];
    delete surveyOptions.column_unit[key];
    if (value) surveyOptions.map[key] = value;
    else delete surveyOptions.map[key];
  };
  const setUnit = ({ value }) => (surveyOptions.column_unit[key] = value);
  const names = [...new Set([...Object.keys(config.measurements), role])].filter((name) => name && !["id", "sex"].includes(name));
  const roleProperties = { id: `role-${columnIndex}`, ariaLabel: `Read ${header} as`, onchange: handleEdit(setRole) };
  const roleMenu = renderSelect([...NON_MEASUREMENT_ROLES, ...listMeasurementOptions(names)], role ?? "", roleProperties);
  const units = UNITS_BY_KIND[config.measurements[role]?.kind];
  const unitOptions = units && [...(units.includes(unit) ? [] : [["", unit ?? "?"]]), ...units.map((name) => [name, name])];
  const unitTitle = unitSource && !(key in surveyOptions.column_unit) ? `From ${unitSource}` : "";
  const unitMenu = units && renderSelect(unitOptions, unit ?? "", { id: `unit-${columnIndex}`, ariaLabel: `Unit of ${header}`, title: unitTitle, onchange: handleEdit(setUnit) });
  const values = [renderDistribution(column), column.problem && renderColumnError(getDetails(result, column.problem)), renderSexCodes(column, surveyOptions, handleEdit)];
  return h("tr", {}, [header || key, column.examples.join(" · "), roleMenu, unitMenu, values].map((content) => h("td", {}, content)));
}

/** Render an error without its location, which the row shows, or its hint, which the row's menus replace. */
function renderColumnError({ location, message, text_parts: parts = [message] }) {
  return h("p", { className: "error" }, capitalise(formatMessage({ text_parts: location ? parts.slice(1) : parts }, document)));
}

/** Render the histogram, range and missing-value count of a survey column, if it is numeric. */
function renderDistribution({ histogram, low, high, shown_in: unit, missing: missingCount }) {
  if (!histogram) return undefined;
  const bars = histogram.counts.map((binCount) => h("i", { style: `height: ${(100 * binCount) / Math.max(...histogram.counts)}%` }));
  const range = `${+low.toFixed(1)} to ${+high.toFixed(1)} ${unit}${missingCount ? `, ${missingCount.toLocaleString("en")} missing` : ""}`;
  return [h("span", { className: "histogram", ariaHidden: "true" }, bars), h("small", {}, range)];
}

/** For the sex column, render a menu for each unrecognised or user-mapped cell value, to map it to female or male. */
function renderSexCodes({ read_as: role, unknown_codes: unknownCodes }, surveyOptions, handleEdit) {
  const codes = role === "sex" ? [...new Set([...Object.keys(surveyOptions.sex_codes), ...unknownCodes])].sort() : [];
  return codes.map((code, index) => {
    const setSex = ({ value }) => {
      if (value) surveyOptions.sex_codes[code] = value;
      else delete surveyOptions.sex_codes[code];
    };
    const options = [["", `“${code}” means…`], ["female", `“${code}” is female`], ["male", `“${code}” is male`]];
    return renderSelect(options, surveyOptions.sex_codes[code] ?? "", { id: `code-${index}`, ariaLabel: `What ${code} means`, onchange: handleEdit(setSex) });
  });
}

/** Render the menus for the sheet, the sex and the encoding, each only if it is needed. */
function renderFileOptions(result, surveyOptions, handleEdit) {
  const { columns, sheets, error } = result.figures;
  const renderMenu = (name, label, options) => {
    const setOption = ({ value }) => {
      surveyOptions[name] = value || undefined;
      if (name !== "sex") Object.assign(surveyOptions, createEmptyCorrections()); // they refer to the previous headers
    };
    const menu = renderSelect(options, surveyOptions[name] ?? "", { id: `survey-${name}`, name, onchange: handleEdit(setOption) });
    return h("div", { className: "field" }, h("label", { htmlFor: menu.id }, label), menu);
  };
  const lacksSex = columns.length > 0 && !columns.some((column) => column.read_as === "sex");
  return h(
    "div",
    { className: "row" },
    sheets.length > 1 && renderMenu("sheet", "Sheet", [...(surveyOptions.sheet ? [] : [["", "Choose…"]]), ...sheets.map((name) => [name, name])]),
    (surveyOptions.sex || lacksSex) && renderMenu("sex", "These people are", [["", "Of either sex"], ["female", "All women"], ["male", "All men"]]),
    (surveyOptions.encoding || getDetails(result, error).code === "not_text") && renderMenu("encoding", "Text encoding", ENCODINGS),
  );
}

/** Render a table of the first survey cells that /api/check flagged as invalid or implausible, with the reasons. */
function renderSuspectCells(result) {
  const columns = [["Row", "number"], ["Column", "text"], ["Cell", "text"], ["Why", "prose"]].map(([title, style]) => ({ title, style }));
  const formatRow = ({ row, column, cell, reason }) => [String(row), column, cell, ...formatMessages(result, [reason]).map(capitalise)];
  return renderTable({ columns, rows: result.figures.suspects.slice(0, MAX_SUSPECT_CELLS).map(formatRow) });
}

/** Render the checkbox for `skip_invalid`, which excludes the survey's `rowCount` invalid rows. */
function renderSkipInvalidCheckbox(rowCount, surveyOptions, handleEdit) {
  const onchange = handleEdit(({ checked }) => (surveyOptions.skip_invalid = checked));
  const checkbox = h("input", { id: "skip-invalid", type: "checkbox", checked: Boolean(surveyOptions.skip_invalid), onchange });
  const label = `Leave out the ${rowCount === 1 ? "row" : formatCount(rowCount, "row")} with an impossible or unreadable value`;
  return h("div", { className: "field" }, h("label", { className: "checkbox" }, checkbox, label));
}
