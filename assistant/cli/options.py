"""The flags that every command takes, and the step from click to a running coroutine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from assistant.core.errors import UsageError

F = TypeVar("F", bound=Callable[..., Any])

COMMON_FLAGS = [
    click.Option(["--json"], is_flag=True, help="Print the result, or the error, as JSON."),
    click.Option(["--yes", "-y"], is_flag=True, help="Approve downloads, code, plans and deletions."),
    click.Option(["--offline"], is_flag=True, help="Let nothing leave this machine."),
    click.Option(["--model"], metavar="NAME", help="The chat model."),
    click.Option(
        ["--home"],
        metavar="DIR",
        type=click.Path(path_type=Path, readable=False),
        help="The folder for settings, conversations and the library.",
    ),
    click.Option(["--incognito"], is_flag=True, help="Save nothing."),
    click.Option(["--verbose", "-v"], is_flag=True, help="Show each step and its time."),
]
space_flag = click.option("--space", metavar="NAME", help="Work inside this space.")


def conversation_flags(function: F) -> F:
    by_id = click.option("--conversation", metavar="ID", help="Continue this conversation.")
    latest = click.option("--continue", "-c", "resume", is_flag=True, help="Continue the last conversation.")
    return latest(by_id(space_flag(function)))


class Command(click.Command):
    """A coroutine that gets the common flags as an Invocation, in its first argument. It may return a status.

    One that `saves` is refused under --incognito.
    """

    def __init__(self, name: str, *, saves: bool = False, **attributes: Any) -> None:
        super().__init__(name, **attributes)
        self.params += COMMON_FLAGS
        self._saves = saves

    def invoke(self, context: click.Context) -> int:
        from assistant.cli.invocation import Invocation

        # Flags before the command's name count too.
        arguments, earlier = dict(context.params), context.find_root().params
        if earlier["space"]:
            if "space" not in arguments:
                raise UsageError("This command takes no --space.")
            arguments["space"] = arguments["space"] or earlier["space"]
        cli = Invocation(**{f.name: arguments.pop(f.name) or earlier[f.name] for f in COMMON_FLAGS})
        if self._saves:
            cli.refuse_incognito()
        assert self.callback, "a command is made from a function"
        return cli.run(self.callback(cli, **arguments))


class Group(click.Group):
    command_class = Command


def words(name: str, metavar: str = "TEXT...") -> Callable[[F], F]:
    """An argument that takes the remaining words as one text."""
    return click.argument(
        name, metavar=metavar, nargs=-1, required=True, callback=lambda _, __, typed: joined(typed, name)
    )


def joined(typed: tuple[str, ...], what: str) -> str:
    """Quotes around a message are optional. Bytes that were not valid text are replaced."""
    text = " ".join(typed).encode("utf-8", "replace").decode().strip()
    if not text:
        raise UsageError(f"The {what} is empty. Type it after the command.")
    return text
