// One job, or one upload, in the history.

import { button, h, put } from "../dom.js";
import { subjectOf } from "../results/subject.js";
import { verdictOf } from "../results/verdicts.js";
import * as api from "../service/api.js";
import { sentSpec } from "../service/sent.js";
import { duration, fileSize, percent, words } from "../words.js";
import { confirmDeletion } from "./confirm.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Return a place for an error, and a function that makes click handlers which report there. */
function reporting(onChange) {
  const error = h("p", { class: "error", role: "alert" });
  const act = (action) => () => action().then(onChange, ({ message }) => put(error, message));
  return [error, act];
}

export function jobRow(job, { onOpen, onChange }) {
  const { id } = job;
  const name = job.name ?? words(job.kind);
  const [picture, status] = [h("div", { class: "preview" }), h("span")];
  const [title, detail] = [h("strong", {}, name), h("span")];
  const [error, act] = reporting(onChange);
  const open = async () => onOpen(...(await Promise.all([api.getJob(id), sentSpec(id)])));
  const remove = async () => {
    const warning = "Its pictures and files go too. Its uploads stay.";
    if (await confirmDeletion(`Delete “${title.textContent}”?`, warning)) await api.deleteJob(id);
  };
  const cancel = button(
    "Cancel",
    act(() => api.cancelJob(id)),
  );
  const deleteButton = button("Delete", act(remove));
  const about = [WHEN.format(new Date(job.created_at)), id.slice(-6)].join(" · ");
  const element = h(
    "li",
    { class: "job", "data-job": id },
    picture,
    h("div", { class: "what" }, title, h("span", {}, about), error),
    h("div", { class: "state" }, status, detail),
    h("div", { class: "actions" }, button("Open", act(open)), cancel, deleteButton),
  );
  let verdict, describedAs;

  // The list has no specs or results. They are fetched once the row is in sight.
  const sight = new IntersectionObserver(async (entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    sight.disconnect();
    const whole = await api.findJob(id);
    if (!whole) return;
    put(title, `${name} · ${await subjectOf(whole)}`);
    verdict ??= whole.result && verdictOf(whole);
    update(job);
  });

  function update(latest) {
    job = latest;
    if (describedAs !== job.done) sight.observe(element);
    describedAs = job.done;
    const { stage, fraction } = job.progress;
    const progress = job.status === "running" && `${words(stage)}, ${percent(fraction)}`;
    put(status, verdict?.title ?? words(job.status));
    status.className = `status ${verdict?.look ?? job.status}`;
    put(detail, job.error?.detail ?? (progress || verdict?.text || duration(job)));
    [cancel.hidden, deleteButton.hidden] = [job.done, !job.done];
    const figure = job.artifacts.find(({ media_type }) => media_type === "image/png");
    if (figure && !picture.firstChild)
      picture.append(h("img", { loading: "lazy", src: api.serviceUrl + figure.url, alt: "" }));
  }
  return { element, update };
}

export function uploadRow({ id, name, size }, { onChange }) {
  const [error, act] = reporting(onChange);
  const remove = async () => {
    const warning = "Jobs that used it keep their results, but cannot be run again.";
    if (await confirmDeletion(`Delete “${name}”?`, warning)) await api.deleteUpload(id);
  };
  const element = h(
    "li",
    { "data-upload": id },
    h("div", { class: "what" }, h("strong", {}, name), h("span", {}, fileSize(size)), error),
    h("div", { class: "actions" }, button("Delete", act(remove))),
  );
  return { element };
}
