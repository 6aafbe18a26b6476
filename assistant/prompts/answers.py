"""What the writer is asked for. A shape of answer is one entry in `SHAPES`."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.models.prompt import examples
from assistant.text.language import LANGUAGES


@dataclass(frozen=True)
class Shape:
    """The budgets are for a small model on a CPU, and `Policy` scales them. A capable one is told `fuller` too.

    `wanted` is the router's word for it, with any hint. Without one, code alone chooses it.
    `computable`: asked of a sheet, it is the result of a query. `newest_first`: the order in which pages are shown.
    """

    instruction: str
    characters: int
    tokens: int
    fuller: str = ""
    wanted: str = ""
    computable: bool = False
    newest_first: bool = False

    def evidence(self, *, local: bool) -> int:
        """On the web a fact is on many pages. In the user's files it is in one place, which must not be missed."""
        return max(self.characters, 2000 * local)


SHAPES = {
    "fact": Shape(
        "Answer from the sources in one full sentence.",
        1100,
        120,
        "Then add up to three sentences with what a reader would ask next.",
        wanted="fact (who, which one, when, where, how many)",
        computable=True,
    ),
    "list": Shape(
        "Answer with a list: as many items as I asked for, or else all that the sources give. Each is one short line "
        'that starts with "- ".',
        2400,
        400,
        wanted="list",
        computable=True,
    ),
    "steps": Shape(
        "Answer in a few short numbered steps, with the sources' exact commands and options. If it takes a command or a file, "
        "end with the whole of it in a block of code, with my own names and values in it.",
        3000,
        400,
        "Mention any trap that the sources warn of.",
        wanted="howto",
    ),
    "compare": Shape(
        "Answer with a Markdown table of up to five rows of short facts from the sources. Its header is: "
        "| Point | {sides} |\nEnd with one sentence on the main difference.",
        3000,
        450,
        wanted="compare (A or B)",
        computable=True,
    ),
    "explain": Shape(
        "Answer from the sources in one short paragraph. Start with the answer itself.",
        2400,
        300,
        "Then give the reasons and details, in one or two more paragraphs.",
        wanted="explain",
    ),
    "briefing": Shape(
        'Brief me in up to five lines that start with "- ", the newest first. Each gives one development and its '
        "date. Draw on all the pages.",
        3000,
        350,
        newest_first=True,
    ),
    # One section of a report.
    "report": Shape(
        "Answer in one connected paragraph of about {sentences} sentences, the main point first, with names, dates "
        "and numbers. Keep to this question, and give no heading.",
        2000,
        300,
        wanted="report",
    ),
    "summary": Shape(
        "Start with the text's own conclusion or verdict. Then give its main points, in one short paragraph.",
        3000,
        260,
        "Add a second paragraph for its evidence and its caveats.",
    ),
}
WANTS = {shape.wanted.split()[0]: name for name, shape in SHAPES.items() if shape.wanted}

NOTES = "This is one part of a longer text. Give its main facts, and any conclusion, in a few sentences."

_AS_ASKED = "the language of my question"
_SUIT_ME = "Make it suit me: first say in a few words what you leave out or change for me, if anything."
REWORK = (
    "Text:\n{text}\n\nRewrite this text as I ask, adding nothing, and reply with the result alone: {request}"
)
OWN_KNOWLEDGE = "There are no sources. Answer briefly from what you know: {question}"
EARLIER_TURNS = "Earlier in this conversation:"
EARLIER_TURN = 'I said: "{message}" You said: "{answer}"'
NOTHING_KNOWN = "I have told you nothing about myself. If you need to know, say so."
# After the router's examples, a small model would go on sorting. One of these comes between.
ANSWERING = examples([("Stop sorting. Answer what follows.", "I will answer in plain words.")])
TALKING = examples(
    [
        (
            "Stop sorting. What can you do?",
            "I search the web and your documents and cite my sources. I also do sums, write, and remember facts.",
        )
    ]
)
SUMMARISE_CONVERSATION = (
    "Summarise our conversation so far in at most four sentences. Keep names, numbers and what I told you."
)


def from_sources(sources: str, question: str) -> str:
    return f"Sources:\n{sources}\n\nQuestion: {question}"


def in_language(code: str) -> str:
    return "" if code == "en" else f" Write in {LANGUAGES.get(code, _AS_ASKED)}."


def for_me(request: str, facts: Sequence[str], *, suited: bool = True) -> str:
    """As a person would put it. Given a list of facts apart from the request, a small model cooks with the allergen."""
    said = " ".join(f"{fact.rstrip('.')}." for fact in facts)
    return f"{said} {request}" + f"\n{_SUIT_ME}" * suited if facts else request
