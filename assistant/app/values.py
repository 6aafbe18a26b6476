"""The types of what the operations return. An interface takes them from here, and not from where they are stored."""

from assistant.library.library import Stored
from assistant.library.sites import Site
from assistant.library.syncing import Report
from assistant.memory.conversations import Conversation
from assistant.memory.facts import Fact
from assistant.memory.history import Exchange, History
from assistant.memory.importing import Imported
from assistant.memory.spaces import Space, Spaces

__all__ = [
    "Conversation",
    "Exchange",
    "Fact",
    "History",
    "Imported",
    "Report",
    "Site",
    "Space",
    "Spaces",
    "Stored",
]
