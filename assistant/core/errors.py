"""Failures that the user can act on."""

from assistant.core.remedies import Remedy, with_command


class AssistantError(Exception):
    """A failure with a stable `code` and a one-line `message` that names the cause.

    The message names no flag, key or button: such a fix is the `remedy`. `str(error)` adds it as a command.
    """

    exit_status = 1

    def __init__(self, code: str, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(with_command(message, remedy))
        self.code = code
        self.message = message
        self.remedy = remedy


class UsageError(AssistantError):
    """The request itself is wrong, so repeating it cannot help."""

    exit_status = 2

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__("usage", message, remedy)


class WalledPageError(AssistantError):
    """A page that a browser would show, but that gave a refusal, a challenge or an empty shell."""

    def __init__(self, message: str) -> None:
        super().__init__("page", message)


class ShellPageError(WalledPageError):
    """A page whose text is put there by its scripts."""


class MissingPageError(AssistantError):
    """The site was reached, and says that it has no such page."""

    def __init__(self, message: str) -> None:
        super().__init__("page", message)


def as_failure(error: Exception) -> AssistantError:
    """Any fault as one line, so that no interface shows a traceback."""
    import sqlite3  # not at the top, where `--help` would wait for it

    match error:
        case AssistantError():
            return error
        case OSError():
            return AssistantError("system", f"{error}. Check the path, its permissions and the free space.")
        case sqlite3.Error():
            return AssistantError("store", f"The database failed: {error}.", Remedy("doctor"))
    reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return AssistantError("internal", f"{reason}. This is a bug.", Remedy("trace"))
