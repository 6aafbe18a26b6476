"""What the user can do about a notice or an error, as data that each interface shows in its own way."""

from dataclasses import dataclass
from typing import Literal

Action = Literal[
    "setup",  # Install what is missing.
    "install",  # As setup, for a model that nobody was there to agree to. `subject` is one that the user chose.
    "salvage",  # Save what can be read of a damaged database.
    "doctor",  # Check each part.
    "choose_model",
    "choose_home",
    "approve",  # Nobody was there to agree.
    "go_offline",
    "go_online",
    "ask_web",  # Ask the same question of the web.
    "ask_each",  # Ask the same question of each document.
    "add",  # Add files to the library.
    "sync",
    "reindex",
    "crawl",  # Add the whole site under the address in `subject`.
    "list",  # See what there is. `subject` is library, memory, history, space or watch.
    "undo_memory",  # Take back the fact whose id is `subject`.
    "edit_space",
    "setting",  # Change the setting that `subject` names.
    "trace",  # See where a bug happened.
]

_ON_THE_COMMAND_LINE: dict[Action, str] = {
    "setup": "Run `assistant setup`.",
    "install": "Run `assistant setup --yes{model}`.",
    "salvage": "Or run `assistant doctor`, which offers to save what can be saved.",
    "doctor": "Run `assistant doctor`.",
    "choose_model": "Choose another model with --model.",
    "choose_home": "Choose another folder with --home.",
    "approve": "--yes approves it.",
    "go_offline": "--offline answers from the library.",
    "go_online": "Leave out --offline to allow it.",
    "ask_web": "--mode search asks the web.",
    "ask_each": "--each reads every one.",
    "add": "Run `assistant library add PATH`.",
    "sync": "Run `assistant library sync`.",
    "reindex": "Run `assistant library reindex`.",
    "crawl": "--crawl adds the whole site, and --max-pages sets its limit.",
    "list": "`assistant {subject} list` shows them.",
    "undo_memory": "`assistant memory undo` takes it back.",
    "edit_space": "`assistant space add` changes the space.",
    "setting": "The setting is {variable}.",
    "trace": "On the command line, --verbose shows where.",
}


@dataclass(frozen=True)
class Remedy:
    action: Action
    subject: str = ""

    @property
    def command(self) -> str:
        """The remedy as a sentence for a terminal. The chat and the page show it where they have no control for it."""
        variable = f"ASSISTANT_{self.subject.upper()}"
        model = f" --model {self.subject}" if self.subject else ""
        return _ON_THE_COMMAND_LINE[self.action].format(subject=self.subject, variable=variable, model=model)


def with_command(text: str, remedy: Remedy | None) -> str:
    """A message as the command line and other programs get it."""
    return f"{text} {remedy.command}" if remedy else text
