import { send } from "./forms.js";
import { followAll } from "./live.js";
import { closeSource, enhance, openSource, showMore } from "./reading.js";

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
  "[data-close]": () => closeSource() || history.back(),
  "[data-dismiss]": (button) => button.closest(".job").remove(),
};

addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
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
  if (event.key !== "Escape" || closeSource() || document.querySelector(":popover-open")) return;
  document.querySelector(".turn[data-work] .status form")?.requestSubmit();
});

// A tab that was sent back to would show what may have been erased since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("visibilitychange", followAll);

if (!document.querySelector("#jobs [data-work]:not(.late)")) {
  document.querySelector(".turns > .turn:last-child:not(:first-child)")?.scrollIntoView({ block: "start" });
}
enhance(document);
followAll();
