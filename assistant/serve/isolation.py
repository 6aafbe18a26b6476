"""What other programs get: nothing is saved, no code runs, and nothing personal is read."""

from assistant.app.services import Services
from assistant.config import Settings

# Pages are cached in memory, since nothing may be written.
_PAGE_CACHE_MB = 32


def isolated_services(settings: Settings, documents: bool) -> Services:
    limits = {
        "instructions": "",
        "sandbox": "off",
        "web_cache_mb": min(settings.web_cache_mb, _PAGE_CACHE_MB),
    }
    return Services(settings.model_copy(update=limits), incognito=True, personal=False, documents=documents)
