// Files that are dropped or chosen, and then uploaded immediately.

import { h, icon, put, removeButton } from "../dom.js";
import { upload } from "../service/api.js";
import { nameOfUpload, rememberUpload } from "../service/upload-names.js";
import { words } from "../words.js";

/** Return an element that gets the file's name, which after a reload only the service knows. */
function uploadName(id) {
  const element = h("span", { class: "name" }, "…");
  nameOfUpload(id).then((name) => put(element, name));
  return element;
}

/** A place to drop files. `onUploaded` gets their ids. */
function dropZone(form, pointer, { prompt, formats, multiple, onUploaded }) {
  const status = h("strong", {}, prompt);
  const input = h("input", {
    type: "file",
    class: "unseen",
    multiple,
    onchange: () => send([...input.files]),
  });
  // Refusals are no fault of the settings, so they stay until dismissed, whatever else changes.
  const key = `refused ${pointer}`;
  const refusals = () => form.setAside.get(key) ?? [];
  const setRefusals = (messages) => form.annotate(key, messages);

  async function send(files) {
    const [ids, refused] = [[], []];
    for (const file of files) {
      put(status, `Uploading ${file.name}…`);
      try {
        if (ids.length && !multiple) throw new Error("Only one file fits here.");
        const stored = await upload(file);
        rememberUpload(stored);
        ids.push(stored.id);
      } catch (problem) {
        refused.push(`${file.name} was left out. ${problem.message}`);
      }
    }
    const isReplaced = (message) => files.some(({ name }) => message.startsWith(`${name} was`));
    setRefusals([...(multiple ? refusals() : []).filter((each) => !isReplaced(each)), ...refused]);
    if (ids.length && form.has(pointer)) onUploaded(ids);
  }

  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
    if (event.type === "drop") send([...event.dataTransfer.files]);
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
  const warning = (message) => {
    const dismiss = () => setRefusals(refusals().filter((other) => other !== message));
    const close = removeButton("Dismiss", dismiss);
    return h("p", { class: "warning", role: "alert" }, h("span", {}, message), close);
  };
  return [zone, refusals().map(warning)];
}

/** A field for an `upload`. A new file replaces the object that holds it. */
export function oneUpload(form, pointer, { noun, formats, help }) {
  const id = form.draft.get(pointer);
  form.require(pointer, () => !id && `Drop a ${noun} first.`, { afterRun: true });
  const zone = dropZone(form, pointer, {
    prompt: id ? uploadName(id) : `Drop a ${noun}, or choose one`,
    formats: id ? "Drop another to replace it" : formats,
    multiple: false,
    onUploaded: ([upload]) =>
      form.edit(pointer.replace(/\/upload$/, ""), { upload }, { redraw: true }),
  });
  return form.labeled(pointer, zone, { label: words(noun), group: true, bare: true, help });
}

export function pictureUploads(form, pointer) {
  const ids = form.draft.get(pointer);
  const set = (next) => form.edit(pointer, next, { redraw: true });
  const item = (id) => {
    const others = ids.filter((other) => other !== id);
    const remove = removeButton("Remove", () => set(others));
    nameOfUpload(id).then((name) => remove.setAttribute("aria-label", `Remove ${name}`));
    return h("li", {}, uploadName(id), remove);
  };
  form.require(pointer, () => !ids.length && "Drop a picture first.", { afterRun: true });
  const zone = dropZone(form, pointer, {
    prompt: "Drop pictures, or choose some",
    formats: "PNG, JPEG and others, or a zip of them",
    multiple: true,
    onUploaded: (added) => set([...form.draft.get(pointer), ...added]),
  });
  const list = ids.length > 0 && h("ul", { class: "files" }, ids.map(item));
  return form.labeled(pointer, [zone, list], { label: "Pictures", group: true, bare: true });
}
