"""Asking the user before code runs, a plan starts or something is deleted."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

# These are asked each time, with no "always" to choose.
ASKED_EACH_TIME = ("delete", "learn", "search", "download")


@dataclass(frozen=True)
class ApprovalRequest:
    """`text` is the Python source, a plan or outline with one step a line, a tool call, what would be deleted, or a fact.

    remember asks to keep that fact, and learn to keep its like from now on. Of a search, `text` is the query;
    of a download, it says what would be fetched and why; of a table, how long it will take.

    Of a tool call, `subject` is what "always" would cover. `marked` are the private words of a search.
    """

    kind: Literal[
        "code", "plan", "outline", "table", "tool", "delete", "remember", "learn", "search", "download"
    ]
    text: str
    subject: str = ""
    marked: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # Further things to delete, which are shown apart and unticked.

    @property
    def is_covered_by_yes(self) -> bool:
        """In a chat, what is deleted, learnt or private is asked of whoever is there."""
        return self.kind not in ("delete", "remember", "learn", "search")


@dataclass(frozen=True)
class Approval:
    """`always` covers this kind and subject for the rest of the conversation. `edited` replaces a plan's text.

    `ticked` are the places, from 0, of the request's optional things that the user chose.
    """

    granted: bool
    always: bool = False
    edited: str | None = None
    ticked: frozenset[int] = frozenset()


# The question for each kind, and the word that grants it.
QUESTIONS = {
    "code": ("Run this code in the sandbox?", "Run"),
    "plan": ("Follow this plan?", "Start"),
    "outline": ("Write this report?", "Write"),
    "table": ("Go on with this table?", "Go on"),
    "tool": ("Allow this tool call?", "Allow"),
    "delete": ("Delete this for good?", "Delete"),
    "remember": ("Remember this?", "Remember"),
    "learn": ("Remember this, and its like from now on?", "Yes, with a note each time"),
    "search": ("This search would carry words from your private text. Send it?", "Send"),
    "download": ("Download this?", "Download"),
}
OPTIONAL = "These still mention it, and stay unless you choose them:"
EDITABLE = {"plan": "You can edit it, one step a line", "outline": "You can edit it, one section a line"}

Approver = Callable[[ApprovalRequest], Awaitable[Approval]]


async def refuse(request: ApprovalRequest) -> Approval:
    """For when nobody is there. An outline is only offered for editing, so its report goes ahead."""
    return Approval(granted=request.kind == "outline")
