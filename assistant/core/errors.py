"""Failures that the user can act on."""


class AssistantError(Exception):
    """A failure with a stable `code` and a one-line `message` that names the cause and the fix."""

    exit_status = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class UsageError(AssistantError):
    """The request itself is wrong, so repeating it cannot help."""

    exit_status = 2

    def __init__(self, message: str) -> None:
        super().__init__("usage", message)
