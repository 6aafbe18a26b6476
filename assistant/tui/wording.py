"""Short descriptions of sources, dates and counts."""

from urllib.parse import unquote, urlsplit

from assistant.core.answers import Answer, Source
from assistant.core.citing import cited_conversation
from assistant.core.wording import age
from assistant.text.plain import is_web, one_line, printable


def site(url: str) -> str:
    """The host of a page, or the name of a file."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return one_line(url, 60)
    name = (parts.hostname or "").removeprefix("www.") if is_web(url) else parts.path.rpartition("/")[2]
    return one_line(unquote(name) or url, 60)


def dated(timestamp: str) -> str:
    day, ago = one_line(timestamp[:10]), age(timestamp)
    return f"{day} ({ago})" if ago else day


def place(source: Source) -> str:
    if cited_conversation(source.url):
        return f"conversation of {(source.published or '')[:10]}"
    return site(source.url) + (f", {source.place}" if source.place else "")


def with_sources(answer: Answer) -> str:
    """The answer as it is copied: its citations still lead somewhere."""
    references = "\n".join(
        f"[{s.n}] {s.reference}" if s.byline else f"[{s.n}] {one_line(s.title)}: {s.url}"
        for s in answer.sources
    )
    return printable(f"{answer.answer}\n\n{references}").strip()
