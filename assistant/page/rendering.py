"""Templates, and what every route needs to read a form and to reply."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

import jinja2
from aiohttp import web

from assistant.app.browsing import held_scope, sites_in
from assistant.app.session import way_of
from assistant.audits.web_page import marked_html
from assistant.core import approval, wording
from assistant.core.answers import worth_listing
from assistant.core.filter import Filter
from assistant.core.wording import manual_lines, unmarked_doubts
from assistant.export.content import address, details, name
from assistant.page.answers import answer_html, marked
from assistant.page.guard import Guard
from assistant.page.hub import HUB, Hub
from assistant.text.plain import is_web, one_line, printable

Item = TypeVar("Item")
GUARD = web.AppKey("guard", Guard)
_LISTED, _RECENT = 100, 12

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("assistant.page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "age": wording.age,
    "count": wording.count,
    "one_line": one_line,
    "printable": printable,
}
templates.filters |= {"address": address, "details": details, "name": name, "worth_listing": worth_listing}
templates.filters["audited"] = marked_html
templates.tests["web"] = is_web
templates.globals |= {"manual_lines": manual_lines, "unmarked_doubts": unmarked_doubts}
templates.globals |= {"answer_html": answer_html, "approval": approval, "marked": marked, "way_of": way_of}


def part(macro: str, *arguments: Any) -> str:
    return str(getattr(templates.get_template("parts.html").module, macro)(*arguments))


def html(text: str, status: int = 200) -> web.Response:
    return web.Response(
        body=text.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
    )


async def screen(request: web.Request, template: str, status: int = 200, **values: Any) -> web.Response:
    hub = request.app[HUB]
    services, jobs = hub.services, [job for job in hub.jobs if not job.seen]
    for job in jobs:
        job.seen = job.done

    def render() -> str:
        return templates.get_template(template).render(
            request=request,
            hub=hub,
            jobs=jobs,
            search_key=request.app[GUARD].search_key,
            recent=services.conversations.recent(_RECENT),
            spaces=services.spaces.items(),
            unread=sum(watch.unread for watch in services.watches.items()),
            **values,
        )

    was_ready, page = hub.setup.done, await asyncio.to_thread(render)
    hub.setup.seen |= was_ready
    return html(page, status)


def some(request: web.Request, items: Sequence[Item]) -> dict[str, Any]:
    """One stretch of a long list, and the address of the next. A tab that renews its list says how much it `holds`."""
    start = number(request.query.get("from", "0"))
    end = start + max(_LISTED, number(request.query.get("holds", "0")))
    more = request.rel_url.without_query_params("holds").update_query({"from": end}) if items[end:] else None
    return {"items": items[start:end], "more": more}


def number(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 18):
        raise web.HTTPNotFound(text="There is nothing at this address.")
    return int(text)


async def fields(request: web.Request) -> dict[str, str]:
    """A field that was not sent is empty."""
    sent = await request.post()
    return defaultdict(str, {key: printable(v).strip() for key, v in sent.items() if isinstance(v, str)})


def lines(text: str) -> list[str]:
    """A path may be pasted in quotes, as Windows copies it."""
    return [line.strip().strip("\"'") for line in text.splitlines() if line.strip()]


def within(hub: Hub, form: dict[str, str]) -> Filter:
    """The page reads no file that is not in the library. In a field of one line, " | " stands between paths."""
    return held_scope(
        hub.services, sites_in(form["sites"]), lines(form["paths"].replace(" | ", "\n")), form["since"]
    )
