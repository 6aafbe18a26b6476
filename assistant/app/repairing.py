"""Saving what can be read of a damaged database."""

import asyncio

from assistant.config import Settings
from assistant.core.events import Notice
from assistant.setup.doctor import Check
from assistant.store.failures import SALVAGE
from assistant.store.salvage import salvage


def can_salvage(home: Check) -> bool:
    return home.fix.startswith(SALVAGE)


async def salvage_home(settings: Settings) -> Notice:
    saved = await asyncio.to_thread(salvage, settings.home)
    return Notice(
        f"Saved conversations: {saved.conversations}; facts: {saved.facts}; documents: {saved.documents}. "
        f"The damaged file is now {saved.damaged_copy}. Forgetting does not reach it, so delete it when "
        "you no longer need it."
    )
