// What the other modules share. All HTML comes from the server's templates.

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

export function tell(text) {
  document.getElementById("told").textContent = text;
}

// A refusal's text says what to do next.
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The assistant does not answer. Start `assistant web` again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function fetchPage(address) {
  return new DOMParser().parseFromString(await (await request(address)).text(), "text/html");
}

// Only what differs is replaced, so a selection, the focus and the reader's place all stay.
export function patch(parent, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, at) => {
    const old = parent.childNodes[at];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeType === Node.ELEMENT_NODE && old.cloneNode().isEqualNode(node.cloneNode())) patch(old, node);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

export function showError(near, message) {
  document.querySelector(".error[role=alert]")?.remove();
  if (!message) return;
  const line = Object.assign(document.createElement("p"), { className: "error whole", textContent: message });
  line.setAttribute("role", "alert");
  near.append(line);
  line.scrollIntoView({ block: "nearest" });
}
