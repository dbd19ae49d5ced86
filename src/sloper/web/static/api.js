// The API client. Every failure is thrown as an object with a `message`, and the API's other error fields if any.

import { byId, config } from "./dom.js";
import { clearErrors, showError } from "./messages.js";

export const NETWORK_ERROR = { message: "Sloper is not responding. Is it still running?" };
const fetchOrThrow = (url, options) => fetch(url, options).catch(() => Promise.reject(NETWORK_ERROR));
let pendingSignIn;

/** Fetch /api/`path`, and return the response. On a 401, sign in and retry. Throw the JSON of any other error. */
async function sendRequest(path, options) {
  const response = await fetchOrThrow(`/api/${path}`, options);
  if (response.status === 401) return signIn().then(() => sendRequest(path, options));
  if (!response.ok) throw await response.json().catch(() => ({ message: `The server responded with status ${response.status}.` }));
  return response;
}

const sendJson = (path, body) => sendRequest(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const getJson = async (path) => (await sendRequest(path)).json();
export const postJson = async (path, body) => (await sendJson(path, body)).json();
/** Delete the upload or job at /api/`path`. A failure is ignored, because the resource expires anyway. */
export const deleteResource = (path) => sendRequest(path, { method: "DELETE" }).catch(() => {});

/** POST `body`, and return the response as [blob, file name]. */
export async function downloadFile(path, body) {
  const response = await sendJson(path, body);
  return [await response.blob(), response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1]];
}

/** Upload the File `file`, and return its { id, name, size }. */
export async function uploadFile(file) {
  if (file.size > config.maxUploadBytes) {
    throw { message: `An upload must be at most ${config.maxUploadBytes / 2 ** 20} MB. Remove unused columns, or use fewer rows.` };
  }
  const body = new FormData();
  body.append("file", file);
  return (await sendRequest("files", { method: "POST", body })).json();
}

/** Return the bundled example size chart of `garment` as a CSV File. */
export async function fetchExampleChart(garment) {
  const response = await fetchOrThrow(`/static/examples/${garment}.csv`);
  return new File([await response.blob()], `example-${garment}-chart.csv`);
}

/** Prompt for the token, and exchange it for a session cookie. Concurrent requests share one prompt. */
function signIn() {
  const dialog = byId("sign-in");
  const form = dialog.querySelector("form");
  pendingSignIn ??= new Promise((resolve, reject) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      const headers = { Authorization: `Bearer ${byId("token").value.replace(/[^!-~]/g, "")}` };
      clearErrors(form);
      const response = await fetch("/api/session", { method: "POST", headers });
      if (!response.ok) return showError(form, { field: "token", message: "The token is incorrect." });
      resolve();
      dialog.close();
    };
    dialog.onclose = () => {
      pendingSignIn = undefined;
      reject({ message: "Sign-in was cancelled. This server requires an API token." });
    };
    dialog.showModal();
  });
  return pendingSignIn;
}

/** Runs one job at a time, with a progress bar. A new job supersedes the previous one, whose files are then deleted. */
export class JobRunner {
  #progressBar;
  #activeRun;
  #finishedJobId;
  #previousFocus;

  constructor(progressBar, onCancel) {
    this.#progressBar = progressBar;
    progressBar.querySelector("button").addEventListener("click", () => {
      this.stopJob();
      onCancel?.();
    });
  }

  /** Hide the progress bar and abandon the active job, which `runJob` then deletes on the server. */
  stopJob() {
    if (this.#progressBar.contains(document.activeElement)) this.#previousFocus?.focus(); // hiding the button would lose focus
    this.#activeRun = undefined;
    this.#progressBar.hidden = true;
  }

  /** POST `body` to `path`, and poll the job, showing `title` until it reports a stage. Return it, or undefined if it was stopped or superseded. */
  async runJob(path, body, title) {
    const thisRun = Symbol(path);
    this.#activeRun = thisRun;
    this.#previousFocus = document.activeElement;
    this.#showProgress({ stage: title });
    let job;
    try {
      job = await postJson(path, body);
      while (this.#activeRun === thisRun && (job.status === "queued" || job.status === "running")) {
        this.#showProgress({ ...job, stage: job.stage || (job.status === "queued" ? "Waiting for a free worker" : title) });
        job = await getJson(`jobs/${job.id}?wait=0.2`);
      }
    } catch (error) {
      job = { ...job, error };
    }
    const isActive = this.#activeRun === thisRun;
    const obsoleteJobId = isActive && !job.error ? this.#finishedJobId : job.id;
    if (obsoleteJobId) deleteResource(`jobs/${obsoleteJobId}`);
    if (!isActive) return undefined;
    this.stopJob();
    if (job.error) throw job.error;
    this.#finishedJobId = job.id;
    return job;
  }

  /** Show `stage`, with `done` of `total` steps. Without `total`, the progress bar is indeterminate. */
  #showProgress({ stage, done, total }) {
    const progress = this.#progressBar.querySelector("progress");
    this.#progressBar.hidden = false;
    this.#progressBar.querySelector("span").textContent = `${stage}…`;
    if (total) Object.assign(progress, { max: total, value: done });
    else progress.removeAttribute("value");
  }
}
