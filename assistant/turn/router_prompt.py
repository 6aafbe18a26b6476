"""What the router is told. The opening is the same for every message, so that the server's cache holds it."""

from collections.abc import Mapping, Sequence
from datetime import date

from assistant.core.wording import day_in_words
from assistant.memory.history import Exchange
from assistant.models.prompt import Part, as_json, examples
from assistant.text.plain import one_line

_TASK = """\
Plan the first steps for my last message. Do not answer it. Reply with JSON: {"steps":[{"STEP":"text"}],"reply":"KIND"}.
Steps:
web: a search query. The usual step: for any fact, product, place, advice, command or how-to, even if you know it. \
One for each subject. It must stand alone, so put in the names that it needs from the conversation, my files or my \
facts, but no private person, street address or number of mine.
news: a search query for the latest events
web_with_that_answer: what to search for next, if that depends on what the first search finds
my_files: a question for my own documents and notes, not a file's name
my_chats: a query for our earlier conversations
dated: the period of those files or conversations, only if I name one
sheet: a question for my spreadsheets. chart: a chart to draw from them
my_files_every_one: a question about all of my many invoices, letters or the like: which of them, how many, a total
read: a listed address, only if I want that page read. summarise: a listed file or address
sum: what to calculate, in words. python: a task, if I want code run
remember, forget: a fact, only if I ask for that. about_me: a lasting fact that I tell about myself
Attached files are read without a step. No step is needed for small talk, for writing or editing that needs no \
facts, to reshape or translate your last answer (keep its kind), or if my listed facts answer it.
Kinds: fact, list, howto, compare, explain, briefing (catching up on news), summary, report (only if I ask for one), \
message (a letter or post for me to send), text (creative writing, a program, work on my own text), chat."""


def _plan(reply: str, *steps: tuple[str, str]) -> str:
    return as_json({"steps": [{step: text} for step, text in steps], "reply": reply})


# For a model that is not capable. It leans to the last example, so the usual case comes last.
_EXAMPLES = [
    ("Message: what can you do", _plan("chat")),
    ("Message: Write a note that lunch with Mr Orr is at 1", _plan("text")),
    ("Attached: memo.txt: Dear all\nMessage: tidy this up", _plan("text")),
    ("Message: Remember that I keep bees", _plan("chat", ("remember", "I keep bees"))),
    ("Fact: My cat is Tib\nMessage: whats my cat called", _plan("fact")),
    ("Message: 12 boxes of 8 pens, 5 lost, how many left", _plan("fact", ("sum", "pens left"))),
    (
        "File: gas.txt: Gas bill\nMessage: when is my gas due",
        _plan("fact", ("my_files", "When is the gas bill due?")),
    ),
    (
        "File: r1.txt: Receipt 1\nFile: r2.txt: Receipt 2\nMessage: which of my receipts are for fuel, total?",
        _plan("list", ("my_files_every_one", "Which receipts are for fuel, and what is their total?")),
    ),
    (
        "File: order.txt: Brisk K2 kettle\nMessage: can I still return my kettle",
        _plan("fact", ("my_files", "When was the kettle bought?"), ("web", "Brisk K2 returns policy")),
    ),
    (
        "Attached: ticket.txt: Orla Rail, saver fare, Jo Bell\nMessage: what do I get back if I cancel",
        _plan("fact", ("web", "Orla Rail saver fare refund"), ("sum", "my refund")),
    ),
    (
        "Fact: I live in Holm\nMessage: when is the market on",
        _plan("fact", ("web", "Holm market days")),
    ),
    (
        "Message: 3 nights at the Varn Inn for two, total?",
        _plan("fact", ("web", "Varn Inn prices"), ("sum", "the total")),
    ),
    (
        "Message: text my aunt Eva when Varn zoo opens, and what a Holm bus pass costs",
        _plan("message", ("web", "Varn zoo opening times"), ("web", "Holm bus pass price")),
    ),
    (
        "Me: Who runs the Varn zoo?\nYou: Ida Roos.\nMessage: how old is she",
        _plan("fact", ("web", "How old is Ida Roos of Varn zoo?")),
    ),
    ("Message: Rewrite this more politely: send it now", _plan("text")),
    ("Message: write a thank-you email to my team", _plan("text")),
    ("Me: Why do cats purr?\nYou: To calm down.\nMessage: make it a list", _plan("list")),
    (
        "Message: Where was the builder of the Petrel born?",
        _plan(
            "fact", ("web", "Who built the Petrel?"), ("web_with_that_answer", "where that builder was born")
        ),
    ),
    (
        "Message: delete docker images older than a week",
        _plan("howto", ("web", "docker delete images older than a week")),
    ),
    ("Message: Write a poem about rain", _plan("text")),
    ("Message: Erzähl mir von Eulen", _plan("explain", ("web", "Eulen Steckbrief"))),
    (
        "Message: Which party did the minister who resigned this week lead?",
        _plan("fact", ("web", "Which party did the minister who resigned this week lead?")),
    ),
]


def opening(*, capable: bool) -> list[Part]:
    system = Part("instructions", "system", f"{_TASK}\nToday is {day_in_words(date.today())}.")
    return [system] if capable else [system, *examples(_EXAMPLES)]


def request(
    message: str,
    earlier: Sequence[Exchange],
    at_hand: Sequence[str],
    tools: Mapping[str, str],
    characters: int,
) -> Part:
    """The conversation stands beside the message, each turn cut to `characters`: a small model looks no further back."""
    lines = [f"More steps, each for a tool of mine: {as_json(tools)}"] if tools else []
    lines += at_hand
    for exchange in earlier:
        lines += [
            f"Me: {one_line(exchange.message, characters)}",
            f"You: {one_line(exchange.answer, characters)}",
        ]
    return Part("message", "user", "\n".join([*lines, f"Message: {message}"]))
