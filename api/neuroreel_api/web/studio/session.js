// Each studio's work, kept in the tab so that it outlasts a reload.

const slot = (studio) => `studio:${studio}`;

export const kept = (studio) => JSON.parse(sessionStorage.getItem(slot(studio)));

export function keep(studio, work) {
  try {
    sessionStorage.setItem(slot(studio), JSON.stringify(work));
  } catch {
    // It is too large. Older work must not come back in its place; the address still has the spec.
    sessionStorage.removeItem(slot(studio));
  }
}
