"""What Crossref and OpenAlex know of a paper. They are sent its DOI, and nothing of the draft."""

import asyncio
from contextlib import suppress
from urllib.parse import quote

from assistant.config import Settings
from assistant.core.documents import Hit
from assistant.core.errors import AssistantError
from assistant.formats.html import plain_text
from assistant.web.fetch import Fetcher
from assistant.web.providers import openalex
from assistant.web.providers.replies import json_object, records
from assistant.web.providers.scholarly import Pace, paper

CROSSREF = "https://api.crossref.org/works"
PACE = Pace(0.2)  # Crossref's public pool takes five requests a second, one at a time.
_RETRACTIONS = ("retraction", "withdrawal", "removal")


async def look_up(settings: Settings, fetcher: Fetcher, doi: str) -> dict[str, tuple[Hit | None, bool]]:
    """For each index that answered: its record of the paper, and whether it says that it was retracted."""
    indexes, answers = {"Crossref": _crossref, "OpenAlex": openalex.look_up}, {}

    async def ask(index: str) -> None:
        with suppress(AssistantError):
            answers[index] = await indexes[index](settings, fetcher, doi)

    await asyncio.gather(*map(ask, indexes))
    return dict(sorted(answers.items()))


async def _crossref(settings: Settings, fetcher: Fetcher, doi: str) -> tuple[Hit | None, bool]:
    reply = await PACE.ask(fetcher, f"{CROSSREF}/{quote(doi)}", {})
    work = None if reply.status == 404 else json_object(reply).get("message")
    if not isinstance(work, dict):
        return None, False
    titles = work.get("title")
    record = paper(
        str(reply.url),
        plain_text(str(titles[0])) if isinstance(titles, list) and titles else doi,
        plain_text(str(work.get("abstract") or "").replace("><", "> <")),
        [f"{author.get('given', '')} {author.get('family', '')}" for author in records(work, "author")],
        date=None,
        year=work.get("issued"),
        doi=doi,
    )
    return record, any(update.get("type") in _RETRACTIONS for update in records(work, "updated-by"))
