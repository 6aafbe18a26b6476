"""What Crossref and OpenAlex know of a paper. They are sent its DOI, and nothing of the draft."""

import asyncio
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Paper:
    """`retracted_by` names the indexes that say so. `asked` is false if neither could be reached."""

    record: Hit | None
    retracted_by: tuple[str, ...]
    asked: bool


async def look_up(settings: Settings, fetcher: Fetcher, doi: str) -> Paper:
    async def ask(index: str) -> tuple[Hit | None, bool] | None:
        try:
            return await (_crossref if index == "Crossref" else openalex.look_up)(settings, fetcher, doi)
        except AssistantError:
            return None

    indexes = ("Crossref", "OpenAlex")
    replies = zip(indexes, await asyncio.gather(*map(ask, indexes)), strict=True)
    answers = {index: reply for index, reply in replies if reply}
    known = [record for record, _ in answers.values() if record]
    return Paper(
        max(known, key=lambda record: len(record.abstract), default=None),
        tuple(index for index, (_, retracted) in answers.items() if retracted),
        bool(answers),
    )


async def _crossref(_: Settings, fetcher: Fetcher, doi: str) -> tuple[Hit | None, bool]:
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
