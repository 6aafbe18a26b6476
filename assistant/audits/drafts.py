"""A draft in any format as Markdown that keeps its links and notes, each paragraph on one line."""

import asyncio
import re
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from markdown_it import MarkdownIt

from assistant.audits.addresses import ADDRESS, address_of
from assistant.audits.letters import Letters
from assistant.audits.references import LABEL
from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError, UsageError
from assistant.formats.read import parse, read_file
from assistant.formats.text import decode, visible
from assistant.web.fetch import Fetcher
from assistant.web.policy import web_url

MOST_CHARACTERS = 300_000
# So many letters before a link's end tell its place on a PDF's page.
_CONTEXT = (40, 12)
# As in "(New York Post)", where the words name the link and claim nothing.
_SOURCE_NAME = re.compile(r"\(((?:[A-Z][\w.&’'-]* ?){1,5})\Z")
# A reader's remark in a Word file or a PDF, as `formats.marks.comment` writes it. It is no part of the draft.
_COMMENT = re.compile(r"^\(Comment(?: by | on |: )[^\n\f]*\)(?=$|\f)", re.MULTILINE)
_HTML_LINK = re.compile(r"""<a [^<>]*?href=["']([^"'<>\s]+)["'][^<>]*>([^<>]*)</a>""")


@dataclass(frozen=True)
class Draft:
    """`word_file` is the file itself, if it was Word's, so that comments can go into a copy of it."""

    text: str
    title: str = "Draft"
    word_file: bytes | None = None
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, markdown: str) -> "Draft":
        text = visible(markdown).strip()
        if not text:
            raise UsageError("The draft is empty. Give the text to check.")
        if len(text) > MOST_CHARACTERS:
            raise UsageError(f"The draft is over {MOST_CHARACTERS:,} characters. Check it in parts.")
        return cls(_unwrapped(_HTML_LINK.sub(r"[\2](\1)", text)))


def read_draft(path: Path) -> Draft:
    """This blocks."""
    document = read_file(path)  # First, as it refuses what is too large or damaged.
    is_html = path.suffix.lower() in (".html", ".htm", ".xhtml")
    return _draft(document, path.expanduser().read_bytes(), is_html=is_html)


async def fetch_draft(fetcher: Fetcher, url: str) -> Draft:
    """An article that is already published."""
    try:
        reply = await fetcher.download(web_url(url), {}, follow=True)
        if reply.status != 200:
            raise AssistantError("page", f"the site answered HTTP {reply.status}")
        kind = reply.headers.get("Content-Type", "")
        document = await asyncio.to_thread(parse, reply.body, str(reply.url), kind)
    except AssistantError as error:
        message = f"{url} could not be read: {error.message.rstrip('.')}."
        raise AssistantError(error.code, message, error.remedy) from None
    return await asyncio.to_thread(_draft, document, reply.body, is_html="html" in kind)


def _draft(document: Document, data: bytes, *, is_html: bool) -> Draft:
    text = _COMMENT.sub("", document.text)
    if data.startswith(b"%PDF"):
        from assistant.formats.pdf import links

        pages = zip(text.split(PAGE_BREAK), links(data), strict=False)
        text = "\n\n".join(_with_links(page, found) for page, found in pages)
        text = "\n".join(map(_with_notes_apart, text.split("\n")))
    elif is_html:
        from assistant.audits.html_drafts import html_as_markdown

        text = html_as_markdown(decode(data), document.url)
    is_word = data.startswith(b"PK") and b"word/document.xml" in data
    return replace(
        Draft.of(text), title=document.title, word_file=data if is_word else None, notices=document.notices
    )


def _with_links(page: str, links: list[tuple[str, str]]) -> str:
    """Each link's address follows its words. Where the words are the address, perhaps in two lines, it replaces them."""
    letters, pieces, done = Letters(page), [], 0
    for (before, target), (following, next_target) in zip(links, [*links[1:], ("", "")], strict=False):
        goes_on = target == next_target and "\n" in following[len(before) :][:3]
        if goes_on or not (address := address_of(target)):
            continue
        wanted = Letters(before).letters
        spans = (
            letters.find(wanted[-size:], start) for size in _CONTEXT for start in (max(0, done - 200), 0)
        )
        end = max(done, next((span[1] for span in spans if span), len(page)))
        spelt = letters.find(target, done)
        if spelt and spelt[1] == end:
            pieces += [page[done : spelt[0]], f"<{address}>"]
            end += page.startswith("/", end)
        elif page.startswith(")", end) and (name := _SOURCE_NAME.search(page, done, end)):
            pieces += [page[done : name.start(1)], f"[{name[1]}]({address})"]
        else:
            pieces += [page[done:end], f" (<{address}>)"]
        done = end
    return "".join([*pieces, page[done:]])


def _with_notes_apart(line: str) -> str:
    """A PDF does not say where a paragraph ends, so its notes may have run together."""
    label = LABEL.match(line)
    if not (label and (first := label["bracketed"] or label["number"]) and re.search(ADDRESS, line)):
        return line
    for number in count(int(first) + 1):
        following = re.escape(label[0].strip().replace(str(int(first)), str(number)))
        line, found = re.subn(rf" (?={following}(?: |<?http))", "\n\n", line, count=1)
        if not found:
            break
    return line


def _unwrapped(markdown: str) -> str:
    """Lines that an editor wrapped are joined. A line that starts a note stays a line."""
    lines = markdown.split("\n")
    for block in reversed(MarkdownIt().enable("table").disable(["reference", "html_block"]).parse(markdown)):
        if block.type == "paragraph_open" and block.map:
            first, *others = lines[block.map[0] : block.map[1]]
            joined = [first]
            for line in others:
                if _starts_a_line(line, joined[-1]):
                    joined.append(line)
                else:
                    joined[-1] = f"{joined[-1].rstrip()} {line.lstrip('> ').lstrip()}"
            lines[block.map[0] : block.map[1]] = joined
    return "\n".join(lines)


def _starts_a_line(line: str, before: str) -> bool:
    """A wrapped line may also begin with a number or with "[1]", but then in mid-sentence, or with no address."""
    label = LABEL.match(line)
    if label and label["number"] and before[-1:].isalpha() and not LABEL.match(before):
        return False
    is_note = label and (label["defined"] or re.search(ADDRESS, line) or LABEL.match(before))
    ends_in_address = re.search(rf"{ADDRESS}\.?$", before) and line[:1].isupper()
    return bool(is_note or ends_in_address)
