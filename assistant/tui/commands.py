"""The slash commands, as completion, the palette and the help list them. `actions` carries them out."""

import re
from dataclasses import dataclass

# A first word with a second slash in it, such as /etc/hosts, is a message.
_COMMAND = re.compile(r"/([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Command:
    name: str
    argument: str
    help: str

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".strip()

    @property
    def needs_argument(self) -> bool:
        return self.argument[:1].isupper()


COMMANDS = {
    command.name: command
    for command in (
        Command("search", "[TEXT]", "Answer from the web"),
        Command("notes", "[TEXT]", "Answer from the library alone"),
        Command("chat", "[TEXT]", "Answer without searching"),
        Command("compute", "[TEXT]", "Answer with the calculator or Python"),
        Command("deep", "[TEXT]", "Research in several steps"),
        Command("report", "[TEXT]", "Write a research report"),
        Command("each", "[TEXT]", "Answer once for each document, as a table"),
        Command("auto", "[TEXT]", "Let the assistant choose how to answer"),
        Command("strategy", "[NAME]", "Choose how the assistant works"),
        Command("model", "[NAME]", "Choose the model, or get another"),
        Command("offline", "[on|off]", "Keep everything on this machine"),
        Command("add", "PATH|URL", "Add files, folders, pages or, with --crawl, a site"),
        Command("file", "[PATH]", "Attach a file to the next message"),
        Command("in", "[PATH]", "Search only this file or folder of the library"),
        Command("site", "[DOMAIN]", "Search only these sites"),
        Command("since", "[DATE]", "Search only what is this recent"),
        Command("space", "[NAME]", "Switch to a space, or make one"),
        Command("watch", "[TEXT]", "Keep a question, or see what has changed"),
        Command("recheck", "", "Check the last answer against its sources as they are now"),
        Command("sources", "[N]", "Read the passages behind the answer"),
        Command("trail", "", "Fold or unfold the steps behind the answer"),
        Command("context", "", "See exactly what the model was sent"),
        Command("tools", "", "List the tools of your MCP servers"),
        Command("memory", "[WORDS]", "List, edit and forget remembered facts"),
        Command("undo", "", "Take back the fact that was just remembered"),
        Command("library", "[WORDS]", "Browse, add and remove documents"),
        Command("history", "[WORDS]", "Resume, rename and delete conversations"),
        Command("new", "", "Start a new conversation"),
        Command("retry", "", "Ask the last question again"),
        Command("edit", "", "Change the last question, and ask it again"),
        Command("copy", "", "Copy the answer with its sources"),
        Command("save", "[PATH]", "Save the answer as .md, .html or .docx; a table as .csv or .xlsx"),
        Command("export", "[PATH]", "Save the conversation as Markdown or JSON"),
        Command("theme", "", "Switch between light and dark"),
        Command("help", "", "List the keys and commands"),
        Command("quit", "", "Leave"),
    )
}


def parse(text: str) -> tuple[str, str] | None:
    """The name and argument, if the text has the shape of a command."""
    match = _COMMAND.fullmatch(text.strip())
    return (match[1].lower(), match[2] or "") if match else None


def completing(text: str) -> list[Command]:
    if not text.startswith("/"):
        return []
    return [command for name, command in COMMANDS.items() if name.startswith(text[1:].lower())]
