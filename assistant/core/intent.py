"""A message, and the first steps that the router took it to need."""

from dataclasses import dataclass
from pathlib import Path

from assistant.core.answers import Mode, Route
from assistant.core.filter import EVERYWHERE, Filter
from assistant.core.trajectory import Call

# A longer message is pasted text, whose words are private.
PASTED_CHARACTERS = 1500

# The built-in tools that find something to read, and those that work something out.
LOOKUPS = (
    "web_search",
    "search_library",
    "search_chats",
    "read_page",
    "read_document",
    "summarise",
    "table",
)
COMPUTING = ("query_sheets", "chart", "calculator", "python")


@dataclass(frozen=True)
class Attached:
    files: tuple[Path, ...] = ()
    piped: str = ""

    def __bool__(self) -> bool:
        return bool(self.files or self.piped.strip())

    def then(self, later: "Attached") -> "Attached":
        """With what a later message brought. Its files replace earlier ones of the same name, but not each other."""
        replaced = {file.name for file in later.files}
        kept = (file for file in self.files if file.name not in replaced)
        return Attached(tuple(dict.fromkeys([*kept, *later.files])), later.piped or self.piped)


@dataclass(frozen=True)
class Message:
    """`only_searches` is for a text that the user may not have typed: it runs, calls and remembers nothing."""

    text: str
    mode: Mode = "auto"
    attached: Attached = Attached()
    within: Filter = EVERYWHERE
    report: bool = False
    each: bool = False
    only_searches: bool = False


@dataclass(frozen=True)
class Task:
    """A step whose arguments depend on what the others find. `text` says what it is for."""

    tool: str
    text: str


@dataclass(frozen=True)
class Intent:
    """`steps` run at once, and `tasks` after them. `shape` is a key of `turn.shapes.SHAPES`.

    `remember` and `forget` are facts that the user named, and `mentioned` is one that they told in passing.
    `as_computed`: the one step's result is the answer, whatever the model could add.
    """

    steps: tuple[Call, ...] = ()
    tasks: tuple[Task, ...] = ()
    shape: str = "fact"
    remember: str = ""
    forget: str = ""
    mentioned: str = ""
    as_computed: bool = False

    @property
    def tools(self) -> list[str]:
        return [*(step.tool for step in self.steps), *(task.tool for task in self.tasks)]

    @property
    def route(self) -> Route:
        return route_of(self.tools)


def route_of(tools: list[str]) -> Route:
    """The kind of turn in which these tools are called."""
    if set(tools) & set(LOOKUPS):
        return "search"
    return "compute" if set(tools) & set(COMPUTING) else "chat"
