// The file name behind each upload's id. The service is asked once for each.

import { findUpload } from "./api.js";

const names = new Map();

export const rememberUpload = ({ id, name }) => names.set(id, Promise.resolve(name));

export function nameOfUpload(id) {
  const ask = async () => {
    const upload = await findUpload(id);
    if (upload === undefined) names.delete(id);
    return upload?.name ?? (upload === null ? "A deleted file" : "An uploaded file");
  };
  if (!names.has(id)) names.set(id, ask());
  return names.get(id);
}

addEventListener("uploaddeleted", ({ detail: id }) =>
  rememberUpload({ id, name: "A deleted file" }),
);
