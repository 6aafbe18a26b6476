// Forms are sent in the background, so that a refusal leaves what was typed where it is.
import { allUploaded, clearAttachments } from "./attachments.js";
import { asked, composer } from "./composer.js";
import { parse, request, showError } from "./dom.js";
import { askToErase } from "./erasing.js";
import { followAll, refresh } from "./live.js";

export async function send(form, button) {
  if (form.ariaBusy) return;
  const asks = form.id === "ask" || form.id === "again";
  form.ariaBusy = "true";
  try {
    await allUploaded();
    const response = await request(form.action, { method: "POST", body: bodyOf(form, button), headers: { "X-Redirect": "tell" } });
    const next = response.headers.get("Location");
    showError(form, "");
    if ("drop" in form.dataset) clearAttachments();
    if (next && (next !== location.pathname || "leaves" in form.dataset)) location.assign(next);
    else if (next || response.status === 205) await stay(form);
    else if (asks) addTurn(parse(await response.text()).firstElementChild, form === composer);
    else if (response.status === 200) askToErase(await response.text());
  } catch (error) {
    showError(asks || !form.children.length ? composer : form, error.message);
  } finally {
    form.ariaBusy = null;
  }
}

function bodyOf(form, button) {
  const data = new FormData(form, button);
  data.delete("files");
  if (form.id === "again") {
    data.set("way", button.dataset.way ?? "");
    data.set("space", composer.elements.space?.value ?? "");
  }
  return new URLSearchParams(data);
}

// The form has done its work on this very screen, which is renewed in place.
async function stay(form) {
  const opener = () => document.querySelector(`[data-toggle="${form.id}"]`);
  if (opener()) form.hidden = true;
  form.closest("dialog")?.close();
  closeEndedJobs();
  const showsSaved = "saved" in form.dataset;
  if (!showsSaved) form.reset();
  const page = await refresh();
  if (showsSaved && page) form.replaceChildren(...page.getElementById(form.id).childNodes);
  (showsSaved ? form.querySelector(".primary") : opener())?.focus({ preventScroll: true });
}

function addTurn(turn, wasTyped) {
  asked(wasTyped);
  closeEndedJobs();
  document.getElementById("list").append(turn);
  turn.scrollIntoView({ block: "start" });
  followAll();
}

function closeEndedJobs() {
  for (const job of document.querySelectorAll("#jobs > [data-told]")) job.remove();
}
