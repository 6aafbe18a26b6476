"""Wikipedia's own search, in the user's language."""

from urllib.parse import quote

from assistant.config import Settings
from assistant.core.documents import Hit
from assistant.core.errors import AssistantError
from assistant.text.plain import one_line
from assistant.text.words import STOP_WORDS
from assistant.web.fetch import Fetcher
from assistant.web.providers.replies import hits, json_object, records
from assistant.web.region import region_of

SITE = "https://{language}.wikipedia.org"
_QUERY_CHARACTERS = 300


async def find(settings: Settings, fetcher: Fetcher, query: str) -> list[Hit]:
    site = SITE.format(language=region_of(settings).language)
    # Wikipedia wants every word to match, so a question's small words would rule articles out.
    keywords = " ".join(
        word for word in query.replace("?", " ").split() if word.lower() not in STOP_WORDS or word.isupper()
    )
    parameters = {
        "action": "query",
        "list": "search",
        "srsearch": (keywords or query)[:_QUERY_CHARACTERS],
        "srlimit": "10",
        "format": "json",
    }
    reply = await fetcher.ask_engine(f"{site}/w/api.php", parameters, {})
    if reply.status == 429 and not settings.contact:
        raise AssistantError(
            "blocked",
            "blocked, with HTTP 429: it allows ten searches a minute until the setting `contact` has your address",
        )
    found = json_object(reply)
    if isinstance(error := found.get("error"), dict):
        raise AssistantError("blocked", f"it refused the query ({one_line(str(error.get('code')), 60)})")
    results = [
        result
        | {"url": f"{site}/wiki/{quote(one_line(result['title'], 300).replace(' ', '_'), safe='/:(),')}"}
        for result in records(found, "query", "search")
        if isinstance(result.get("title"), str)
    ]
    return hits(results, url="url", snippet="snippet", date="timestamp", markup=True)
