"""The command line."""

from assistant.cli.program import main

__all__ = ["main"]
