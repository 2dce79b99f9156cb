// Rebuilds, from a job, the request that would make it again.

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

const isDigest = (value) =>
  isObject(value) && ("sha256" in value || Object.values(value).some(isDigest));

const withoutNulls = (value) =>
  isObject(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([name, item]) =>
          item === null ? [] : [[name, withoutNulls(item)]],
        ),
      )
    : value;

/** Return the job's spec, or null if the service echoes a large part of it only as a digest. */
export function sentSpec(job) {
  // Metadata and a webhook belong to the first sender's run.
  const { metadata, webhook, ...spec } = job.spec;
  return isDigest(spec) ? null : withoutNulls(spec);
}
