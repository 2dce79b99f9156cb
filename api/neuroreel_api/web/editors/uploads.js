// Files that are dropped or chosen, and then uploaded immediately.

import { h, icon, iconButton } from "../dom.js";
import { getUpload, upload } from "../service/api.js";

/** The name of each upload's file, by id. */
const names = new Map();

/** After a reload the service is asked, and the form is drawn again with its answer. */
export function uploadName(form, id) {
  if (!names.has(id)) {
    names.set(id, "An earlier upload");
    getUpload(id).then(
      ({ name }) => {
        names.set(id, name);
        form.redraw();
      },
      () => {},
    );
  }
  return names.get(id);
}

/** A place to drop files. `onUploaded` gets their ids. */
export function dropZone(form, pointer, { prompt, formats, multiple, onUploaded }) {
  const status = h("strong", {}, prompt);
  const input = h("input", {
    type: "file",
    class: "unseen",
    multiple,
    onchange: () => send(input.files),
  });

  async function send(chosen) {
    const [ids, errors] = [[], []];
    for (const file of [...chosen].slice(0, multiple ? Infinity : 1)) {
      status.textContent = `Uploading ${file.name}…`;
      try {
        const { id } = await upload(file);
        names.set(id, file.name);
        ids.push(id);
      } catch (problem) {
        errors.push({ pointer, detail: `${file.name}: ${problem.message}` });
      }
    }
    status.textContent = prompt;
    input.value = "";
    if (ids.length && form.has(pointer)) await onUploaded(ids);
    if (errors.length) form.showErrors(errors);
  }

  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
    if (event.type === "drop") send(event.dataTransfer.files);
  };
  const handlers = { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) };
  const zone = h(
    "label",
    { class: "drop", ...handlers },
    input,
    icon("upload"),
    status,
    h("span", {}, formats),
  );
  return zone;
}

export function pictureUploads(form, pointer) {
  const ids = form.draft.get(pointer);
  const set = (next) => form.edit(pointer, next, { redraw: true });
  const item = (id) =>
    h(
      "li",
      {},
      h("span", {}, uploadName(form, id)),
      iconButton(
        "cross",
        `Remove ${uploadName(form, id)}`,
        () => set(ids.filter((other) => other !== id)),
        {
          class: "square quiet",
        },
      ),
    );
  form.require(pointer, () => !ids.length && "Drop a picture first.", { afterRun: true });
  const zone = dropZone(form, pointer, {
    prompt: "Drop pictures, or choose some",
    formats: "PNG, JPEG and others, or a zip of them",
    multiple: true,
    onUploaded: (added) => set([...form.draft.get(pointer), ...added]),
  });
  const list = ids.length > 0 && h("ul", { class: "files" }, ids.map(item));
  return form.frame(pointer, [zone, list], { label: "Pictures", group: true, bare: true });
}
