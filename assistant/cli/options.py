"""The flags that every command takes, and the step from click to a running coroutine."""

from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from assistant.core.errors import UsageError

F = TypeVar("F", bound=Callable[..., Any])

_FLAGS = {
    "json": click.option("--json", is_flag=True, help="Print the result, or the error, as JSON."),
    "yes": click.option("--yes", "-y", is_flag=True, help="Approve downloads, code, plans and deletions."),
    "offline": click.option("--offline", is_flag=True, help="Let nothing leave this machine."),
    "model": click.option("--model", metavar="NAME", help="The chat model."),
    "home": click.option(
        "--home",
        metavar="DIR",
        type=click.Path(path_type=Path, readable=False),
        help="The folder for settings, conversations and the library.",
    ),
    "incognito": click.option("--incognito", is_flag=True, help="Save nothing."),
    "verbose": click.option("--verbose", "-v", is_flag=True, help="Show each step and its time."),
}


space_flag = click.option("--space", metavar="NAME", help="Work inside this space.")


def common_flags(function: F) -> F:
    for flag in reversed(_FLAGS.values()):
        function = flag(function)
    return function


def conversation_flags(function: F) -> F:
    by_id = click.option("--conversation", metavar="ID", help="Continue this conversation.")
    latest = click.option("--continue", "-c", "resume", is_flag=True, help="Continue the last conversation.")
    return latest(by_id(space_flag(function)))


def command(function: Callable[..., Awaitable[int | None]]) -> Callable[..., int]:
    """Give a coroutine the common flags, as an Invocation in its first argument. It may return a status."""

    @common_flags
    @wraps(function)
    def run(**arguments: Any) -> int:
        from assistant.cli.invocation import Invocation

        # Flags before the command's name count too.
        earlier = click.get_current_context().find_root().params
        if earlier["space"]:
            if "space" not in arguments:
                raise UsageError("This command takes no --space.")
            arguments["space"] = arguments["space"] or earlier["space"]
        invocation = Invocation(**{name: arguments.pop(name) or earlier[name] for name in _FLAGS})
        return invocation.run(function(invocation, **arguments))

    return run


def joined(words: tuple[str, ...], what: str) -> str:
    """Quotes around a message are optional. Bytes that were not valid text are replaced."""
    text = " ".join(words).encode("utf-8", "replace").decode().strip()
    if not text:
        raise UsageError(f"The {what} is empty. Type it after the command.")
    return text
