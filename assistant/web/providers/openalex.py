"""OpenAlex, an index of papers in every field. It has a daily allowance, which a free key makes larger."""

from typing import Any
from urllib.parse import quote

from assistant.config import Settings
from assistant.core.documents import Citation, Hit
from assistant.core.errors import AssistantError
from assistant.formats.html import plain_text
from assistant.formats.text import visible
from assistant.text.plain import is_web
from assistant.web.fetch import Fetcher
from assistant.web.providers.replies import json_object, records
from assistant.web.providers.scholarly import RESULTS, Pace, by_keywords, paper

ENDPOINT = "https://api.openalex.org/works"
PACE = Pace(0.01)
_FIELDS = "id,doi,title,publication_date,publication_year,authorships,abstract_inverted_index,is_retracted"


async def find(settings: Settings, fetcher: Fetcher, query: str) -> list[Hit]:
    key = _key(settings)

    async def ask(words: list[str], operator: str) -> list[Hit]:
        parameters = {"search": f" {operator} ".join(words), "per_page": RESULTS, "select": _FIELDS}
        reply = await PACE.ask(fetcher, ENDPOINT, parameters | key)
        if reply.status == 401:
            raise AssistantError(
                "config", f"ASSISTANT_OPENALEX_KEY {'was not accepted' if key else 'is not set'}"
            )
        if reply.status == 429 and not key:
            raise AssistantError(
                "blocked", "the allowance is spent; ASSISTANT_OPENALEX_KEY gives a larger one"
            )
        return [hit for work in records(json_object(reply), "results") if (hit := _hit(work))]

    return await by_keywords("openalex", settings, query, ask)


async def look_up(settings: Settings, fetcher: Fetcher, doi: str) -> tuple[Hit | None, bool]:
    """The paper, or None if the index lacks it, and whether it was retracted."""
    reply = await PACE.ask(fetcher, f"{ENDPOINT}/doi:{quote(doi)}", {"select": _FIELDS} | _key(settings))
    work = {} if reply.status == 404 else json_object(reply)
    return _hit(work), work.get("is_retracted") is True


def _key(settings: Settings) -> dict[str, str]:
    return {"api_key": settings.openalex_key.strip()} if settings.openalex_key else {}


def _hit(work: dict[str, Any]) -> Hit | None:
    doi = Citation.of((), None, _text(work, "doi")).doi
    url = f"https://doi.org/{quote(doi, safe='/:()')}" if doi else _text(work, "id")
    if not (is_web(url) and url.isprintable()):
        return None
    title = plain_text(visible(_text(work, "title")))
    authorships = work.get("authorships")
    return paper(
        url,
        f"[retracted] {title}" if work.get("is_retracted") else title,
        _abstract(work.get("abstract_inverted_index")),
        [_text(a, "author", "display_name") for a in authorships] if isinstance(authorships, list) else [],
        date=work.get("publication_date"),
        year=work.get("publication_year"),
        doi=doi or "",
    )


def _abstract(index: object) -> str:
    """It comes as each word with its positions."""
    words = {
        position: word
        for word, positions in (index.items() if isinstance(index, dict) else ())
        for position in (positions if isinstance(positions, list) else ())
        if isinstance(position, int)
    }
    return " ".join(words[position] for position in sorted(words))


def _text(value: object, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
