// Forms are sent in the background, so that a refusal leaves what was typed where it is.
import { parse, request, showError } from "./dom.js";
import { askToErase } from "./erasing.js";
import { followAll } from "./live.js";

const composer = document.getElementById("ask");
const draftKey = () => `draft ${location.pathname}`;

export async function send(form, button) {
  if (form.ariaBusy) return;
  const asks = form.id === "ask" || form.id === "again";
  const data = new FormData(asks ? composer : form, asks ? undefined : button);
  if (form.id === "again") data.delete("files");
  form.ariaBusy = "true";
  try {
    const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
    const response = await request(form.action, { method: "POST", body, headers: { "X-Redirect": "tell" } });
    showError(form, "");
    if (response.headers.has("Location")) location.assign(response.headers.get("Location"));
    else if (asks) addTurn(parse(await response.text()).firstElementChild, form === composer);
    else if (response.status === 200) askToErase(await response.text());
  } catch (error) {
    showError(asks || !form.children.length ? composer : form, error.message);
  } finally {
    form.ariaBusy = null;
  }
}

function addTurn(turn, wasTyped) {
  if (wasTyped) {
    composer.elements.text.value = composer.elements.files.value = "";
    sessionStorage.removeItem(draftKey());
    listFiles(composer);
  }
  // A conversation stays in the space in which it began.
  for (const option of composer.querySelectorAll("[name=space] option")) option.disabled = !option.selected;
  history.replaceState(null, "", composer.dataset.address);
  document.getElementById("list").append(turn);
  turn.scrollIntoView({ block: "start" });
  followAll();
}

function listFiles(form) {
  const names = [...form.elements.files.files].map((file) => file.name);
  const list = form.querySelector("[data-files]");
  list.textContent = names.length ? `Attached: ${names.join(", ")} ` : "";
  if (!names.length) return;
  const clear = Object.assign(document.createElement("button"), { type: "button", className: "small" });
  clear.textContent = "Take off";
  clear.onclick = () => ((form.elements.files.value = ""), listFiles(form));
  list.append(clear);
}

const target = document.querySelector("[data-drop]");
if (target) {
  target.elements.files.addEventListener("change", () => listFiles(target));
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    const all = new DataTransfer();
    for (const file of [...target.elements.files.files, ...event.dataTransfer.files]) all.items.add(file);
    target.elements.files.files = all.files;
    listFiles(target);
  });
}

if (composer) {
  const box = composer.elements.text;
  box.value ||= sessionStorage.getItem(draftKey()) ?? "";
  box.addEventListener("input", () => sessionStorage.setItem(draftKey(), box.value));
  box.addEventListener("keydown", (event) => {
    // Safari ends a composition before the Enter that confirms it, and marks that Enter only by this code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    composer.requestSubmit();
  });
}
