// The API key: asked for when the service refuses a call, and kept for this tab only.

const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key");
const forget = document.getElementById("forget-key");
let question = null;

export const key = () => sessionStorage.getItem("key");

/** Resolve to whether a key was given. Calls that are refused together share one question. */
export function askForKey(refusal) {
  question ??= new Promise((resolve) => {
    document.getElementById("key-error").textContent = key() ? refusal : "";
    dialog.returnValue = "";
    dialog.showModal();
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem("key", input.value.trim());
      input.value = "";
      forget.hidden = !key();
      question = null;
      resolve(Boolean(dialog.returnValue));
    };
  });
  return question;
}

forget.hidden = !key();
forget.addEventListener("click", () => {
  sessionStorage.removeItem("key");
  location.reload();
});
