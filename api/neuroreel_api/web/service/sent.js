// Rebuilds, from a job, the request that would make it again.

import { isObject } from "../values.js";
import { getSpec } from "./api.js";

function withoutNulls(value) {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(given.map(([name, item]) => [name, withoutNulls(item)]));
}

export async function sentSpec(jobId) {
  // Metadata and a webhook belong to the first sender's run.
  const { metadata, webhook, ...spec } = await getSpec(jobId);
  return withoutNulls(spec);
}
