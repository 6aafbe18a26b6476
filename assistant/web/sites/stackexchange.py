"""A question and its best answers through the Stack Exchange API.

Without a key, it allows 300 calls a day. A question takes two.
"""

import asyncio
import re
from datetime import UTC, datetime
from html import unescape
from typing import Any

from yarl import URL

from assistant.core.documents import Document
from assistant.web.sites.interface import Interface
from assistant.web.sites.posts import thread

API = "https://api.stackexchange.com/2.3"
_SITE = re.compile(
    r"(?:[\w-]+\.)*(?:(?:stackoverflow|stackexchange|serverfault|superuser|askubuntu)\.com|mathoverflow\.net)"
)
_POST = re.compile(r"/(questions|q|a)/(\d+)(?:/.*)?")
_ANSWERS = "30"
_ERROR_STATUSES = (400, 403, 429)  # A spent quota is a 400, like any other error.


async def read(url: URL, interface: Interface) -> Document | None:
    site, post = (url.host or "").removeprefix("www."), _POST.fullmatch(url.path)
    if not (post and _SITE.fullmatch(site)):
        return None

    async def call(method: str, number: object, **more: str) -> Any:
        address = URL(API + method.format(number)).with_query(site=site, filter="withbody", **more)
        found = await interface.call(address, method, refusals=_ERROR_STATUSES)
        if "backoff" in found:
            interface.rest(method, found["backoff"])
        return found

    number = (await call("/answers/{}", post[2]))["items"][0]["question_id"] if post[1] == "a" else post[2]
    asked, answered = await asyncio.gather(
        call("/questions/{}", number),
        call("/questions/{}/answers", number, sort="votes", order="desc", pagesize=_ANSWERS),
    )
    question = asked["items"][0]
    answers = sorted(answered["items"], key=lambda answer: not answer.get("is_accepted"))
    posts = [("Question", question["body"]), *((_heading(answer), answer["body"]) for answer in answers)]
    notices = (f"Only the {_ANSWERS} answers with most votes were read.",) if answered.get("has_more") else ()
    changed = _day(question["last_activity_date"])
    return await thread(str(url), unescape(question["title"]), posts, changed, notices)


def _heading(answer: dict[str, Any]) -> str:
    author = unescape(answer.get("owner", {}).get("display_name", "a former user"))
    kind = "Accepted answer" if answer.get("is_accepted") else "Answer"
    day = _day(answer.get("last_edit_date") or answer["creation_date"])
    return f"{kind} by {author} (score {answer['score']}, {day})"


def _day(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
