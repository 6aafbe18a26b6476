"""Asks for the public question inside a personal one."""

from assistant.models.prompt import Part, as_json, examples

_TASK = (
    "Copy out any names of private people, home addresses, account or phone numbers and keys. "
    "Then write a web search without them.\n"
)
_WORKED = [
    (
        "my vet Jo Bell lost my cat at 4 Elm Row, can I sue",
        ["Jo Bell", "4 Elm Row"],
        "sue a vet for losing a cat",
    ),
    ("Can I see Adele with my Monzo card?", [], "buy Adele tickets with a Monzo card"),
    # What cannot be searched without them keeps them, so that the user is asked.
    ("is my plumber Al Finn any good", ["Al Finn"], "Al Finn plumber reviews"),
]


def parting_request(question: str) -> list[Part]:
    worked = (
        (_TASK * (at == 0) + f"Message: {message}", as_json({"private": private, "search": search}))
        for at, (message, private, search) in enumerate(_WORKED)
    )
    return [*examples(worked), Part("message", "user", f"Message: {question}")]
