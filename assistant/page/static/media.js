// Pasting a picture, and dictation. Speech is transcribed by the assistant, never by the browser's maker.
import { attach } from "./attachments.js";
import { request, showError, tell } from "./dom.js";

const LONGEST_MS = 5 * 60 * 1000;
const button = document.querySelector("[data-dictate]");
let recorder = null;

async function post(address, body) {
  return (await request(address, { method: "POST", body })).json();
}

function show(label, isBusy = false) {
  button.textContent = label;
  button.ariaPressed = Boolean(recorder);
  button.disabled = isBusy;
}

async function hasModel() {
  const { question } = await post("/dictation/ready");
  if (!question) return true;
  if (!confirm(question)) return false;
  show("Downloading…", true);
  await post("/dictation/ready?agreed");
  return true;
}

async function record() {
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
    throw new Error("There is no microphone, or the browser may not use it. Allow it beside the address.");
  });
  const pieces = [];
  const limit = setTimeout(() => recorder.stop(), LONGEST_MS);
  try {
    recorder = new MediaRecorder(microphone);
    recorder.ondataavailable = (event) => pieces.push(event.data);
    recorder.start();
    show("Stop dictating");
    await new Promise((stopped) => (recorder.onstop = stopped));
    return new Blob(pieces);
  } finally {
    clearTimeout(limit);
    recorder = null;
    for (const track of microphone.getTracks()) track.stop();
  }
}

async function dictate() {
  if (recorder) return recorder.stop();
  const box = button.form.elements.text;
  showError(button.form, "");
  show("Dictate", true);
  try {
    if (!(await hasModel())) return;
    const sound = await record();
    show("Transcribing…", true);
    const { text } = await post("/dictation", sound);
    if (!text) throw new Error("No speech was heard. Check the microphone, and try again.");
    const gap = /\S$/.test(box.value.slice(0, box.selectionStart)) ? " " : "";
    box.setRangeText(gap + text, box.selectionStart, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.focus();
    tell(text);
  } catch (error) {
    showError(button.form, error.message);
  } finally {
    show("Dictate");
  }
}

if (button) {
  // Browsers give the microphone only to this machine's own address, so a paired phone uses its keyboard's dictation.
  button.hidden = !navigator.mediaDevices;
  button.addEventListener("click", dictate);
  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Office programs copy text together with a picture of it.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    // Every pasted picture is called image.png, and a later file replaces an earlier one of its name.
    const time = new Date().toTimeString().slice(0, 8).replaceAll(":", ".");
    attach([...files].map((file) => new File([file], file.name.replace(/^image(?=\.\w+$)/, `pasted ${time}`))));
  });
}
