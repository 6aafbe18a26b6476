// Reading an answer: its sources, its code, its tables, and the rest of a long list.
import { fetchPage, parse, request, showError, tell } from "./dom.js";

const panel = document.getElementById("source");
let opener = null;

export async function openSource(link) {
  try {
    panel.replaceChildren(parse(await (await request(link.href)).text()));
  } catch (error) {
    return showError(link.closest("article"), error.message);
  }
  const top = link.getBoundingClientRect().top;
  opener?.removeAttribute("aria-current");
  (opener = link).setAttribute("aria-current", "true");
  panel.hidden = false;
  scrollBy(0, link.getBoundingClientRect().top - top); // The text has been wrapped anew.
  panel.focus({ preventScroll: true });
  const [excerpt, mark] = [panel.querySelector(".excerpt"), panel.querySelector("mark")];
  if (mark && !panel.querySelector("img")) excerpt.scrollTop = mark.offsetTop - excerpt.clientHeight / 3;
}

export function closeSource() {
  if (panel.hidden) return false;
  panel.hidden = true;
  opener?.removeAttribute("aria-current");
  opener?.focus();
  return true;
}

function button(text, className, act) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, className, onclick: act });
}

function addCopy(block) {
  const copy = button("Copy", "small copy", async () => {
    await navigator.clipboard.writeText(block.textContent.replace(/\n$/, ""));
    tell((copy.textContent = "Copied"));
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  });
  const frame = Object.assign(document.createElement("div"), { className: "listing" });
  block.replaceWith(frame);
  frame.append(block, copy);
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
