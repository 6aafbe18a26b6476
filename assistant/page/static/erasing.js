// The question before a deletion. It lives in this page alone, so Esc or leaving ends it.
import { parse } from "./dom.js";

export function askToErase(html) {
  document.querySelector("dialog.erasing")?.remove();
  const dialog = parse(html).querySelector("dialog");
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.querySelector("[type=button]").addEventListener("click", () => dialog.close());
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
