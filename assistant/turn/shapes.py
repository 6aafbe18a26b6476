"""The forms that an answer can take. A shape is a hint to the writer, with a budget for reading."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """`word` is the router's name for it. `brief` is added to `hint` for a model that is not capable.

    `seconds` is how long the model may read. A `checked` answer makes claims; one `to_send` must stay clean to copy.
    """

    word: str
    hint: str = ""
    brief: str = ""
    seconds: float = 6
    checked: bool = True
    to_send: bool = False


SHAPES = {
    "fact": Shape(
        "fact",
        "Start with the answer itself.",
        "Give one full sentence for each thing that I asked, and no more.",
        seconds=4,
    ),
    "list": Shape(
        "list",
        "Answer with a list: as many items as I asked for, or else all that the sources give.",
        'Each is one short line that starts with "- ".',
        seconds=9,
    ),
    "steps": Shape(
        "howto",
        "If it takes a command or a file, give the whole of it in one block of code, with my own names and "
        "values in it. Otherwise give short numbered steps.",
        "Be brief.",
        seconds=8,
    ),
    "compare": Shape(
        "compare",
        "Compare them in a small Markdown table, with a column for each. End with the main difference, or "
        "your choice if I asked for one.",
        seconds=10,
    ),
    "explain": Shape("explain", "Start with the answer itself.", "Write one short paragraph.", seconds=9),
    "briefing": Shape(
        "briefing",
        "Say first where things stand now. Then list the developments, newest first, each with its date.",
        "Give at most five.",
        seconds=10,
    ),
    "summary": Shape(
        "summary",
        "Start with the conclusion, or with what matters most for my purpose. Then give the main points.",
        "Write one short paragraph.",
        seconds=10,
    ),
    "report": Shape("report", seconds=8),
    "message": Shape(
        "message",
        "Reply with the text itself, ready to send, with the real details in it.",
        seconds=8,
        to_send=True,
    ),
    "text": Shape("text", seconds=20, checked=False),
    "chat": Shape("chat", checked=False),
}
