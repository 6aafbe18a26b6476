"""What a reader is given."""

from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    """`charset` is what a server declared. `deadline`, a time.monotonic() value, is set for a download."""

    data: bytes
    url: str
    suffix: str = ""
    charset: str | None = None
    deadline: float | None = None
