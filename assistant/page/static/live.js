// Follows whatever runs. The server sends the HTML of each slot that has changed.
import { fetchPage, parse, patch, tell } from "./dom.js";
import { enhance } from "./reading.js";

const streams = new Map();

export function followAll() {
  // A browser allows six connections to a server, so a tab that is out of sight gives its own back.
  if (document.hidden) {
    for (const stream of streams.values()) stream.close();
    streams.clear();
    return;
  }
  for (const element of document.querySelectorAll("[data-work]")) {
    if (!streams.has(element)) streams.set(element, follow(element));
  }
}

function follow(element) {
  const stream = new EventSource(`/work/${element.dataset.work}/events`);
  const slot = (name) => element.querySelector(`[data-slot=${name}]`);
  stream.onmessage = ({ data }) => {
    for (const [name, html] of Object.entries(JSON.parse(data))) {
      if (name === "question") ask(slot(name), parse(html));
      else patch(slot(name), parse(html));
    }
  };
  stream.addEventListener("done", ({ data }) => {
    stream.close();
    streams.delete(element);
    finish(element, parse(JSON.parse(data)).firstElementChild);
  });
  stream.onerror = () => {
    slot("progress").textContent = "The assistant does not answer. If it was restarted, open the address that it printed.";
  };
  return stream;
}

function ask(slot, question) {
  const id = (root) => root.querySelector("[name=question]")?.value;
  if (id(slot) === id(question)) return; // It may have been edited.
  slot.replaceChildren(question);
  const form = slot.querySelector("form");
  if (!form) return;
  tell(form.querySelector("p").textContent);
  // The form takes the focus and none of its buttons, so an Enter meant for a message approves nothing.
  if (!document.activeElement.value) form.focus();
  else form.scrollIntoView({ block: "nearest" });
}

async function finish(element, ending) {
  const hadFocus = element.contains(document.activeElement) || document.activeElement === document.body;
  if (ending) {
    element.replaceWith(ending);
    enhance(ending);
    tell((ending.querySelector(".error, .answer, .plain") ?? ending).textContent.slice(0, 600));
  } else element.remove();
  if (hadFocus) document.querySelector("#ask textarea, .job [data-dismiss]")?.focus({ preventScroll: true });
  const page = await fetchPage(location.href).catch(() => null);
  for (const part of page ? document.querySelectorAll("[data-fresh]") : []) {
    const fresh = page.getElementById(part.id);
    if (fresh && !part.querySelector("form[id]:not([hidden])")) part.replaceChildren(...fresh.childNodes);
  }
  if (page) document.title = page.title;
  enhance(document);
}
