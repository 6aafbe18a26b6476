"""Keeps a model's private reasoning out of everything that is shown or saved.

Only a thought that opens the reply counts. A tag further on is part of the answer, which may be about such tags.
"""

OPEN, CLOSE = "<think>", "</think>"


def split_thought(text: str, *, unopened: bool = False) -> tuple[str, str]:
    """The reasoning and the answer. `unopened`: the template opens the tag, so the reply holds only its end."""
    text = text.lstrip()
    if not (text.startswith(OPEN) or (unopened and CLOSE in text)):
        return "", text
    thought, _, answer = text.removeprefix(OPEN).partition(CLOSE)
    return thought.strip(), answer.lstrip()


def lacks_opening(text: str) -> bool:
    thought, closed, _ = text.partition(CLOSE)
    return bool(closed) and OPEN not in thought
