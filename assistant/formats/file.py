"""What a reader is given, and how it refuses a damaged one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from assistant.core.errors import AssistantError


@dataclass(frozen=True)
class File:
    """`charset` is what a server declared. `deadline`, a time.monotonic() value, is set for a download."""

    data: bytes
    url: str
    suffix: str = ""
    charset: str | None = None
    deadline: float | None = None


@contextmanager
def or_damaged(reason: str) -> Iterator[None]:
    """A damaged file can make a parser raise almost anything. Whatever it is becomes this reason."""
    try:
        yield
    except AssistantError:
        raise
    except RecursionError:
        raise AssistantError("too_large", "it is nested too deeply. Save it as PDF or text.") from None
    except Exception:
        raise AssistantError("damaged", reason) from None
