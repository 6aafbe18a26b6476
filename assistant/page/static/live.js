// Follows whatever runs. The server sends the HTML of each slot that has changed.
import { fetchPage, parse, patch, tell } from "./dom.js";
import { enhance } from "./reading.js";

const streams = new Map();
const known = new Set([...document.querySelectorAll("#jobs > .job")].map((job) => job.id));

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
      else {
        // The steps fill the wait, and then make room for the answer.
        if (name === "draft" && html && !slot(name).textContent) slot("steps").parentNode.open = false;
        patch(slot(name), parse(html));
      }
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
  if (form.elements.text) keepEdits(form.elements.text, `question ${id(form)}`);
  // An Enter meant for a message approves nothing: the focus stays with a message that is being typed.
  if (!document.activeElement.value && !form.closest(".unobtrusive")) (form.querySelector("[data-default]") ?? form).focus();
  form.scrollIntoView({ block: "nearest" });
}

function keepEdits(box, key) {
  box.value = sessionStorage.getItem(key) ?? box.value;
  box.addEventListener("input", () => sessionStorage.setItem(key, box.value));
  box.form.addEventListener("submit", () => sessionStorage.removeItem(key));
}

async function finish(element, ending) {
  const hadFocus = element.contains(document.activeElement) || document.activeElement === document.body;
  if (ending) {
    element.replaceWith(ending);
    enhance(ending);
    tell((ending.querySelector(".error, .answer, .plain") ?? ending).textContent.slice(0, 600));
  } else element.remove();
  if (hadFocus) document.querySelector("#ask textarea")?.focus({ preventScroll: true });
  await refresh();
}

// Bring the lists and the jobs up to date. The search, the reader's place and any open form stay as they are.
export async function refresh() {
  const address = new URL(location.href);
  address.searchParams.delete("q");
  address.searchParams.set("holds", document.querySelectorAll("#list > li[data-item]").length);
  const page = await fetchPage(address).catch(() => null);
  if (!page) return;
  for (const part of document.querySelectorAll("[data-fresh]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !part.querySelector("form[id]:not([hidden])")) patch(part, fresh);
  }
  document.title = page.title;
  const jobs = [...page.querySelectorAll("#jobs > .job")].filter((job) => !known.has(job.id));
  for (const job of jobs) known.add(job.id);
  document.getElementById("jobs").append(...jobs);
  enhance(document);
  followAll();
  const ended = jobs.find((job) => !job.dataset.work);
  if (ended) tell(ended.textContent);
  return ended ? refresh() : page; // It may have ended after the lists were read.
}
