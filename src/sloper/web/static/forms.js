// Reading form controls, and handling their events.

export const TYPING_DEBOUNCE_MS = 800;
export const readForm = (form) => Object.fromEntries(new FormData(form));

/** Return the options in `container` that differ from their defaults, as request fields. */
export function readOptions(container) {
  const options = {};
  for (const control of container.querySelectorAll("input[name]:enabled:not([type=file]), select[name]:enabled")) {
    if (control.type === "checkbox") {
      if (control.checked !== control.defaultChecked) options[control.name] = control.checked;
    } else if (control.value.trim() && !control.selectedOptions?.[0].defaultSelected) {
      options[control.name] = normaliseNumber(control.value.trim(), control.inputMode);
    }
  }
  return options;
}

/** Remove the thousands separators of a count ("1.000", "1 000"), or replace the decimal comma of a price ("12,50"). */
function normaliseNumber(text, inputMode) {
  if (inputMode === "numeric" && /^[1-9]\d{0,2}([.,'\s]\d{3})+$/.test(text)) return text.replace(/\D/g, "");
  return inputMode === "decimal" ? text.replace(/^(\d+),(\d\d?)$/, "$1.$2") : text;
}

/** Show and enable only the style options of `garment`. Return their fieldset, or undefined if the garment cannot be drafted. */
export function selectStyleFieldset(form, garment) {
  const fieldsets = [...form.querySelectorAll("[data-garment]")];
  for (const fieldset of fieldsets) fieldset.hidden = fieldset.disabled = fieldset.dataset.garment !== garment;
  return fieldsets.find((fieldset) => !fieldset.hidden);
}

/** When the unit of `form` changes, append the previous unit to each unitless length in `container`: "5" becomes "5 cm". */
export function preserveLengthUnits(form, container) {
  let unit = form.elements.unit.value;
  for (const radio of form.elements.unit) {
    radio.addEventListener("input", () => {
      for (const input of container.querySelectorAll("[data-length]")) {
        input.value = input.value.replace(/[\d¼-¾⅛-⅞](?=\s*(,[^,=]*=|$))/g, `$& ${unit}`);
      }
      unit = radio.value;
    });
  }
}

/** Call `callback` with each file that is chosen in `input` or dropped on it. */
export function onFileSelected(input, callback) {
  const dropzone = input.closest(".dropzone");
  input.addEventListener("dragenter", () => dropzone.classList.add("dragover"));
  for (const type of ["dragleave", "drop"]) input.addEventListener(type, () => dropzone.classList.remove("dragover"));
  input.addEventListener("input", (event) => event.stopPropagation()); // the form's listener is for edited values
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // so that selecting the same file again, once corrected, fires another event
    if (file) callback(file);
  });
}

/** Show `name` as the selected file in the dropzone of the file `input`. */
export function showFileName(input, name) {
  const dropzone = input.closest(".dropzone");
  dropzone.classList.add("has-file");
  dropzone.querySelector("strong").textContent = name;
  dropzone.querySelector("span").textContent = "Drop or choose another file to replace it.";
}

/** Wrap an async `callback` so that calls made while it runs become one more run. It receives an `isSuperseded` function. */
export function coalesceCalls(callback) {
  let activeLoop;
  let isPending = false;
  const runPending = async () => {
    while (isPending) {
      isPending = false;
      await callback(() => isPending);
    }
  };
  return () => {
    isPending = true;
    activeLoop ??= runPending().finally(() => (activeLoop = undefined));
    return activeLoop;
  };
}

// A native form submission would put measurements in the URL.
addEventListener("submit", (event) => {
  if (event.target.method !== "dialog") event.preventDefault();
});
// A file dropped outside a dropzone would make the browser navigate to it, and lose the page's state.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.target.type !== "file") event.preventDefault();
  });
}
