"""Sites that turn scrapers away and offer a keyless interface instead."""

from yarl import URL

from assistant.core.documents import Document
from assistant.core.errors import AssistantError, WalledPageError
from assistant.web.sites import github, stackexchange, wikipedia, youtube
from assistant.web.sites.interface import Interface

# What a reply raises when it does not have the documented shape.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError, RecursionError)


async def read_by_interface(url: URL, interface: Interface) -> Document | None:
    """None if no interface serves this address, or if it failed: then the page itself is worth a try."""
    for read in (wikipedia.read, stackexchange.read, github.read, youtube.read):
        try:
            if document := await read(url, interface):
                return document
        except WalledPageError:  # The interface has said why, and the page would say less.
            raise
        except (AssistantError, *_MALFORMED):
            continue
    return None
