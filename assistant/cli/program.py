"""The `assistant` command: its subcommands, error reports and exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from assistant.cli.commands import check, history, library, memory, questions, spaces, system, tools, watches
from assistant.cli.options import COMMON_FLAGS, conversation_flags
from assistant.core.errors import AssistantError, UsageError, as_failure
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.config import Settings

INTERRUPTED = 130
# At Python's 700, a start spends a tenth of its time looking for garbage among the classes that it imports.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@click.group(
    "assistant",
    invoke_without_command=True,
    params=[*COMMON_FLAGS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[
        questions.ask,
        questions.search,
        questions.route,
        check.check,
        tools.read,
        tools.run,
        library.library,
        memory.memory,
        history.history,
        spaces.space,
        watches.watch,
        system.setup,
        system.doctor,
        system.stop,
        system.web,
        system.serve,
        system.mcp,
        system.completion,
    ],
)
@conversation_flags
@click.version_option(package_name="assistant", message="%(prog)s %(version)s")
@click.pass_context
def program(
    context: click.Context, /, resume: bool, conversation: str | None, space: str | None, **flags: Any
) -> None:
    """Ask a local model, and get short answers with checked sources.

    With no command, opens the chat.
    """
    if context.invoked_subcommand:
        if resume or conversation:
            raise UsageError("Put --continue and --conversation after `ask`.")
        return
    if resume and conversation:
        raise UsageError("Pass either --continue or --conversation, not both.")
    if flags["json"] or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError('The chat needs a terminal. In a script, use `assistant ask "QUESTION"`.')
    from assistant.tui.app import ChatApp

    def settings() -> "Settings":
        """Called after the first paint, which would otherwise wait for pydantic."""
        from assistant.config import load_settings

        return load_settings(home=flags["home"], model=flags["model"], offline=flags["offline"] or None)

    yes, incognito = flags["yes"], flags["incognito"]
    app = ChatApp(
        settings, conversation=conversation, resume=resume, space=space, yes=yes, incognito=incognito
    )
    if error := app.run():
        raise error
    context.exit(app.return_code or 0)


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        stream = getattr(sys, name)
        stream.reconfigure(errors="replace", encoding=None if stream.isatty() else "utf-8")
    status = execute(sys.argv[1:])
    # Everything is saved and closed by now. A normal exit would go on to take apart every imported
    # library and to wait for abandoned threads, such as a search that is still timing out.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    try:
        return program.main(arguments, "assistant", standalone_mode=False) or 0
    except SystemExit as stop:  # from shell completion
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except (KeyboardInterrupt, click.Abort):
        _report(AssistantError("interrupted", "Interrupted."), "--json" in flags)
        return INTERRUPTED
    except Exception as error:
        failure = _explain(error)
        if failure.code == "internal" and {"--verbose", "-v"} & set(flags):
            sys.excepthook(type(error), error, error.__traceback__)
        _report(failure, "--json" in flags)
        return failure.exit_status


def _explain(error: Exception) -> AssistantError:
    if isinstance(error, click.UsageError):
        name = error.ctx.command_path if error.ctx else "assistant"
        return UsageError(f"{error.format_message()} See `{name} --help`.")
    if isinstance(error, click.ClickException):
        return AssistantError("failed", error.format_message())
    return as_failure(error)


def _report(error: AssistantError, as_json: bool) -> None:
    import json

    message = one_line(str(error), 1000)
    with suppress(OSError):
        if as_json:
            print(json.dumps({"error": {"code": error.code, "message": message}}, ensure_ascii=False))
        else:
            print(f"assistant: {message}", file=sys.stderr)
