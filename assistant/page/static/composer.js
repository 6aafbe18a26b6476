// The box in which a question is written: its draft, its scope, and editing an earlier question.
export const composer = document.getElementById("ask");

const fields = composer?.elements;
const KEPT = ["text", "way", "paths", "sites", "since", "edited"];
const key = () => `draft ${location.pathname}`;
const current = () => Object.fromEntries(KEPT.map((name) => [name, fields[name].value]));
let beforeEdit = null;

function fill(values) {
  for (const name of KEPT) fields[name].value = values[name] ?? fields[name].value;
  composer.querySelector("#editing span").textContent = values.files ? `, with ${values.files}` : "";
  changed();
}

function changed() {
  sessionStorage.setItem(key(), JSON.stringify(current()));
  const since = fields.since.value.trim();
  const limits = [fields.paths.value.trim().split(/[/\\](?=.)/).pop(), fields.sites.value.trim(), since && `since ${since}`].filter(Boolean);
  const scope = composer.querySelector("[data-toggle=scope]");
  scope.textContent = limits.length ? `Scope: ${limits.join(", ")}` : "Scope";
  scope.classList.toggle("chosen", limits.length > 0);
  composer.querySelector("#editing").hidden = !fields.edited.value;
}

export function edit(inTurn) {
  beforeEdit ??= current();
  fill(JSON.parse(inTurn.closest(".turn").dataset.request));
  fields.text.focus();
}

export function cancelEdit() {
  if (!fields?.edited.value) return false;
  fill(beforeEdit ?? { edited: "" });
  beforeEdit = null;
  return true;
}

export function tryExample({ dataset }) {
  fill({ text: dataset.example, way: dataset.way });
  fields.text.focus();
}

// The first question gives the conversation its address, to which the choices move.
export function asked(wasTyped) {
  sessionStorage.removeItem(key());
  history.replaceState(history.state, "", composer.dataset.address);
  if (wasTyped) beforeEdit = null;
  fill(wasTyped ? { text: "", edited: "" } : {});
  // A conversation stays in the space in which it began.
  for (const option of composer.querySelectorAll("[name=space] option")) option.disabled = !option.selected;
}

if (composer) {
  const draft = JSON.parse(sessionStorage.getItem(key())) ?? {};
  fill({ ...draft, text: fields.text.value || draft.text });
  composer.addEventListener("input", changed);
  fields.text.addEventListener("keydown", (event) => {
    // Safari ends a composition before the Enter that confirms it, and marks that Enter only by this code.
    if (event.shiftKey || event.isComposing || event.keyCode === 229) return;
    const last = document.querySelector(".turns > .turn:last-child");
    if (event.key === "Enter") composer.requestSubmit();
    else if (event.key === "ArrowUp" && last && !fields.text.value) edit(last);
    else return;
    event.preventDefault();
  });
}
