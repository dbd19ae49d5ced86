// Running a try-on job, and showing its result in the 3D viewer.

import { JobRunner, NETWORK_ERROR } from "./api.js";
import { byId, capitalise, h, renderFileList, renderNote, renderNotices, renderTable, setChildren } from "./dom.js";
import { formatMessages } from "./messages.js";

const runner = new JobRunner(byId("try-on-progress"));
const panel = byId("try-on-result");
let revision = 0; // the inputs can change after the job ends, while the scripts are still loading
let viewerScripts; // loaded on first use, because plotly.js is large

/** Load the script at the URL `src`. On failure, reset `viewerScripts` so that the next try-on retries. */
function loadScript(src) {
  return new Promise((onload, reject) => {
    const onerror = () => {
      viewerScripts = undefined;
      reject(NETWORK_ERROR);
    };
    document.head.append(h("script", { src, onload, onerror }));
  });
}

/** Stop any try-on job and hide its result, because the inputs have changed. */
export function clearTryOn() {
  revision += 1;
  runner.stopJob();
  panel.hidden = true;
}

/** Simulate `garment` on the wearer's avatar, and show the result. `body` is the JSON request body that drafted its pattern. */
export async function runTryOn({ garment, body }) {
  const startRevision = revision;
  viewerScripts ??= Promise.all(["/static/plotly.js", "/static/drape_viewer.js"].map(loadScript));
  const [job] = await Promise.all([runner.runJob(`tryon/${garment}`, { ...body, formats: ["json", "glb", "html"] }, "Sewing"), viewerScripts]);
  if (!job || startRevision !== revision) return;
  const { summary, warnings, tables, drawings } = job.result;
  const [verdict, ...findings] = formatMessages(job.result, summary);
  const renderMapButton = (name) => h("button", { type: "button", value: name, onclick: () => drawMesh(drawings.mesh, name) }, capitalise(name || "cloth"));
  panel.hidden = false;
  byId("verdict").textContent = verdict;
  setChildren(byId("maps"), ["", ...Object.keys(drawings.mesh.maps)].map(renderMapButton));
  setChildren(byId("zones"), renderNotices(formatMessages(job.result, warnings)), tables.map(renderTable), renderNote(findings), renderFileList(job, "try-on.zip"));
  await drawMesh(drawings.mesh, "");
  panel.querySelector("h2").focus({ preventScroll: true });
  panel.scrollIntoView();
}

/** Draw `mesh`, coloured by the fit map `mapName`, or as plain cloth if that is "". */
function drawMesh(mesh, mapName) {
  const legend = byId("legend");
  const map = mesh.maps[mapName];
  for (const button of byId("maps").children) button.ariaPressed = button.value === mapName;
  legend.hidden = !map;
  legend.querySelector("i").style.background = `linear-gradient(to right, ${mesh.ramp.map(([, colour]) => colour)})`;
  legend.lastChild.textContent = map ? `${map.top} ${map.unit} or more` : "";
  return drawTryOn(byId("viewer"), mesh, mapName);
}
