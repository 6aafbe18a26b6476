// Reading an answer: its sources, its code, its tables, and the rest of a long list.
import { fetchPage, parse, request, showError, tell } from "./dom.js";

const panel = document.getElementById("source");
const covers = matchMedia("(max-width: 72rem)");
let opener = null;

// The open source is an entry in the browser's history, so that Back closes it.
export async function openSource(link) {
  try {
    panel.replaceChildren(parse(await (await request(link.href)).text()));
  } catch (error) {
    return showError(link.closest("article"), error.message);
  }
  const top = link.getBoundingClientRect().top;
  opener?.removeAttribute("aria-current");
  (opener = link).setAttribute("aria-current", "true");
  if (!history.state?.source) history.pushState({ source: true }, "");
  panel.hidden = false;
  shutOutTheRest();
  scrollBy(0, link.getBoundingClientRect().top - top); // The text has been wrapped anew.
  panel.focus({ preventScroll: true });
  panel.scrollTop = 0;
  const mark = panel.querySelector("mark");
  const scroller = covers.matches ? panel : panel.querySelector(".excerpt");
  const below = mark && !panel.querySelector("img") ? mark.getBoundingClientRect().top - innerHeight * 0.6 : 0;
  if (below > 0) scroller.scrollTop = below + innerHeight * 0.2;
}

export function closeSource() {
  if (!panel.hidden) history.back();
  return !panel.hidden;
}

function shutOutTheRest() {
  for (const part of document.querySelectorAll("body > :is(header, main, .skip)")) part.inert = covers.matches && !panel.hidden;
}

covers.addEventListener("change", shutOutTheRest);
addEventListener("popstate", () => {
  if (panel.hidden) return;
  panel.hidden = true;
  panel.querySelector(".player")?.pause();
  panel.replaceChildren();
  shutOutTheRest();
  opener.removeAttribute("aria-current");
  opener.focus();
});

// Safari lets a press write to the clipboard only at once, so it is handed the promise of the text.
export async function copy(button, text) {
  const blob = Promise.resolve(text).then((words) => new Blob([words], { type: "text/plain" }));
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  } catch (error) {
    return showError(button.closest("article"), `It could not be copied. ${error.message}`);
  }
  tell((button.textContent = "Copied"));
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function button(text, className, act) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, className, onclick: act });
}

function addCopy(block) {
  const control = button("Copy", "small copy", () => copy(control, block.textContent.replace(/\n$/, "")));
  const frame = Object.assign(document.createElement("div"), { className: "listing" });
  block.replaceWith(frame);
  frame.append(block, control);
}

const byText = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const rising = heading.getAttribute("aria-sort") !== "ascending";
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const keyed = [...(body?.rows ?? [])].map((row) => {
    const cell = row.cells[heading.cellIndex].cloneNode(true);
    for (const mark of cell.querySelectorAll(".mark")) mark.remove();
    return { row, text: cell.textContent.replaceAll("\u2060", "").trim(), rank: row.cells[heading.cellIndex].dataset.rank };
  });
  const order = (a, b) => (a.rank && b.rank ? a.rank - b.rank : byText.compare(a.text, b.text));
  keyed.sort((a, b) => !a.text - !b.text || order(a, b) * (rising ? 1 : -1));
  body?.append(...keyed.map(({ row }) => row));
}

const nearing = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && showMore(entry.target)),
  { rootMargin: "600px" },
);

export async function showMore(link) {
  const holder = link.parentNode;
  if (holder.ariaBusy) return;
  holder.ariaBusy = "true";
  nearing.unobserve(link);
  try {
    const more = (await fetchPage(link.href)).getElementById("list");
    const [list, below] = [holder.parentNode, holder.nextElementSibling];
    const top = below?.getBoundingClientRect().top;
    holder.replaceWith(...more.childNodes);
    enhance(list);
    if (below) scrollBy(0, below.getBoundingClientRect().top - top);
  } catch (error) {
    holder.ariaBusy = null;
    showError(holder, error.message);
  }
}

export function enhance(root) {
  const finished = ":not([data-slot]).answer";
  root.querySelectorAll(`${finished} :not(.listing) > pre, ${finished} > pre`).forEach(addCopy);
  for (const heading of root.querySelectorAll(`${finished} th:not(:has(button))`)) {
    if (heading.textContent) heading.replaceChildren(button(heading.textContent, "sort", () => sortBy(heading)));
  }
  root.querySelectorAll("[data-more]").forEach((link) => nearing.observe(link));
}
