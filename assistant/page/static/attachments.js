// Attached files. Each is uploaded at once, and the tab remembers it over a reload.
import { request, showError } from "./dom.js";

const form = document.querySelector("[data-drop]");
const key = () => `attached ${location.pathname}`;
let attached = JSON.parse(sessionStorage.getItem(key())) ?? [];
let uploads = Promise.resolve();

export function attach(files) {
  const chosen = [...files];
  uploads = uploads.then(async () => {
    for (const file of chosen) {
      const body = new FormData();
      body.append("file", file);
      form.querySelector("[data-files]").append(`Attaching ${file.name}…`);
      try {
        attached.push(await (await request("/attachments", { method: "POST", body })).json());
      } catch (error) {
        showError(form, `${file.name} was not attached. ${error.message}`);
      }
      show();
    }
  });
}

export const allUploaded = () => uploads;

export function clearAttachments() {
  attached = [];
  show();
}

function remove(file) {
  attached = attached.filter((other) => other !== file);
  show();
  request(`/attachments/${file.id}/remove`, { method: "POST" }).catch(() => null); // It goes with the server anyway.
}

function show() {
  if (attached.length) sessionStorage.setItem(key(), JSON.stringify(attached));
  else sessionStorage.removeItem(key());
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const chips = attached.map((file) => {
    const chip = make("span", { className: "badge", textContent: file.name });
    chip.append(
      make("input", { type: "hidden", name: "attached", value: file.id }),
      make("button", { type: "button", className: "small", textContent: "×", ariaLabel: `Take off ${file.name}`, onclick: () => remove(file) }),
    );
    return chip;
  });
  form.querySelector("[data-files]").replaceChildren(...chips);
}

if (form) {
  const picker = form.elements.files;
  picker.addEventListener("change", () => {
    attach(picker.files);
    picker.value = "";
  });
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    attach(event.dataTransfer.files);
  });
  show();
}
