import { cancelEdit, edit, tryExample } from "./composer.js";
import { request } from "./dom.js";
import { send } from "./forms.js";
import { followAll } from "./live.js";
import "./media.js";
import { closeSource, copy, enhance, openSource, showMore } from "./reading.js";

function toggle(button) {
  const part = document.getElementById(button.dataset.toggle);
  part.hidden = !part.hidden;
  button.setAttribute("aria-expanded", !part.hidden);
  part.querySelector("input:not([type=hidden]), textarea")?.focus();
}

const actions = {
  "[data-source]": openSource,
  "[data-more]": showMore,
  "[data-toggle]": toggle,
  "[data-copy]": (button) => copy(button, request(button.dataset.copy).then((reply) => reply.text())),
  "[data-edit]": edit,
  "[data-cancel-edit]": cancelEdit,
  "[data-example]": tryExample,
  "[data-close]": () => closeSource() || history.back(),
  "[data-dismiss]": (button) => button.closest(".job").remove(),
};

addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (event.target === document.body && document.querySelector("main").inert) closeSource();
  for (const [selector, act] of Object.entries(actions)) {
    const target = event.target.closest(selector);
    if (!target) continue;
    event.preventDefault();
    act(target);
  }
});

addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  send(event.target, event.submitter);
});

addEventListener("keydown", (event) => {
  // An Enter that is still held down from asking must not approve what comes next.
  if (event.key === "Enter" && event.repeat && event.target.closest(".question button")) event.preventDefault();
  if (event.key !== "Escape" || closeSource() || cancelEdit()) return;
  if (document.querySelector(":popover-open, .question textarea")) return; // Stopping would lose the edit.
  document.querySelector(".turn[data-work] .status form")?.requestSubmit();
});

// A tab that was sent back to would show what may have been erased since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("visibilitychange", followAll);

document.querySelector(".turns > .turn:last-child:not(:first-child)")?.scrollIntoView({ block: "start" });
enhance(document);
followAll();
