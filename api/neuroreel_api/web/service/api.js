// The public HTTP API.

import { askForKey, key } from "./key.js";

const RECONNECT_MS = 1000;
export const LONGEST_PAGE = 1000;
const PROXY_LIMIT =
  "This is too large for a proxy in front of the service. Send less, or ask the operator to " +
  "raise the proxy's limit (client_max_body_size in nginx).";

/** Where the service is, with a proxy's path prefix if it has one. The API's paths follow it. */
export const serviceUrl = new URL("../..", import.meta.url).href.slice(0, -1);

/** What went wrong, with a JSON pointer for each field that is wrong. */
export class Problem extends Error {
  constructor({ detail, errors = [], status = null }) {
    super(detail);
    Object.assign(this, { errors, status });
  }
}

async function call(path, { asksForKey = true, ...options } = {}) {
  const headers = { ...options.headers };
  // A header holds bytes, not text.
  if (key())
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key()))}`;
  const response = await fetch(serviceUrl + path, { ...options, headers }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Problem({ detail: "The service cannot be reached. Check that it is running." });
  });
  if (response.ok) return response;
  const { status } = response;
  // The service explains each refusal in JSON, so any other is a proxy's.
  const detail = status === 413 ? PROXY_LIMIT : `The service answered ${status}.`;
  const problem = await response.json().catch(() => ({ detail, status }));
  if (status === 401 && asksForKey && (await askForKey(problem.detail))) return call(path, options);
  throw new Problem({ ...problem, status });
}

const json = async (path, options) => (await call(path, options)).json();

export const openApi = () => json("/openapi.json");
export const examples = async () => (await json("/v1/examples")).items;
export const formats = async () => (await json("/v1/formats")).items;
export const getJob = (id) => json(`/v1/jobs/${id}`);
export const getSpec = (id) => json(`/v1/jobs/${id}/spec`);
export const cancelJob = (id) => json(`/v1/jobs/${id}/cancel`, { method: "POST" });
export const getColumns = (id, query, signal) =>
  json(`/v1/uploads/${encodeURIComponent(id)}/columns?${query}`, { signal });
export const download = async ({ url }) => new Uint8Array(await (await call(url)).arrayBuffer());

/** List the newest `jobs` or `uploads`. */
export const list = (what, limit, cursor) =>
  json(`/v1/${what}?${new URLSearchParams({ limit, ...(cursor && { cursor }) })}`);

export async function listAll(what, cursor) {
  const { items, next_cursor } = await list(what, LONGEST_PAGE, cursor);
  return next_cursor ? [...items, ...(await listAll(what, next_cursor))] : items;
}

/** Read what the user did not ask for. It is null if it is gone, and undefined on any other failure. */
const find = (noun) => (id) =>
  json(`/v1/${noun}s/${encodeURIComponent(id)}`, { asksForKey: false }).catch(({ status }) =>
    status === 404 ? null : undefined,
  );
export const [findJob, findUpload] = ["job", "upload"].map(find);

/** Delete, and tell the rest of the page with a `jobdeleted` or `uploaddeleted` event. */
const remove = (noun) => async (id) => {
  await call(`/v1/${noun}s/${id}`, { method: "DELETE" });
  dispatchEvent(new CustomEvent(`${noun}deleted`, { detail: id }));
};
export const [deleteJob, deleteUpload] = ["job", "upload"].map(remove);

export const submit = (spec) =>
  json("/v1/jobs", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(spec),
  });

export function upload(file) {
  const body = new FormData();
  body.append("file", file);
  return json("/v1/uploads", { method: "POST", body });
}

/** Return the job once it is done. The wait continues if the service restarts. */
export async function follow(job, onProgress = () => {}, signal = undefined) {
  while (!job.done) {
    try {
      for await (const { name, data } of events(
        await call(`/v1/jobs/${job.id}/events`, { signal }),
      )) {
        if (name === "done") return data;
        onProgress(data);
      }
    } catch (error) {
      if (signal?.aborted || (error.status && error.status < 500)) throw error;
    }
    onProgress({ ...job, status: "reconnecting" });
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
  return job;
}

// EventSource cannot send a key.
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [pending, name] = ["", ""];
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event:")) name = line.slice(6).trim();
      if (line.startsWith("data:")) yield { name, data: JSON.parse(line.slice(5)) };
    }
  }
}
