"""A fault in one command or turn is shown in the conversation; it never closes the window."""

from assistant.core.errors import AssistantError


def as_failure(error: Exception) -> AssistantError:
    if isinstance(error, AssistantError):
        return error
    return AssistantError(
        "internal", f"Unexpected {type(error).__name__}: {error}. `assistant doctor` checks each part."
    )
