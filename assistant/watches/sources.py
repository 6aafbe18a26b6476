"""An earlier answer's sources, as they are now."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assistant.core.answers import Answer, Claim
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, MissingPageError
from assistant.core.events import Emit
from assistant.formats.kinds import RECORDINGS
from assistant.formats.read import read_file
from assistant.library.chunking import chunk
from assistant.library.zim import file_path
from assistant.retrieve.pages import SNIPPET_LABEL
from assistant.retrieve.research import Research
from assistant.text.plain import is_web


@dataclass
class Reread:
    """A source in neither is gone. `failures` say why a page could not be reached."""

    documents: dict[str, Document] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def still_says(self, claim: Claim, answer: Answer) -> bool:
        """Whether the very words that it quotes are still there."""
        held = [self.documents[url] for url in cited_by(claim, answer) if url in self.documents]
        text = " ".join(word for document in held for p in chunk(document) for word in p.text.split())
        return bool(claim.quote) and all(" ".join(line.split()) in text for line in claim.quote.splitlines())


def cited_by(claim: Claim, answer: Answer) -> list[str]:
    return [source.url for source in answer.sources if source.n in claim.sources]


def confirmed(answer: Answer) -> list[Claim]:
    """Those whose sources can be read again: an erased one, a snippet, a tool's result or an archive cannot."""
    readable = _readable(answer)
    return [
        claim for claim in answer.claims if claim.supported and readable.intersection(cited_by(claim, answer))
    ]


async def read_again(answer: Answer, research: Research, emit: Emit, turn: int) -> Reread:
    """`turn` is the answer's, by which a file is followed through renames."""
    reread = Reread()

    async def read(url: str) -> None:
        try:
            if is_web(url):
                reread.documents[url] = (await research.open(url, emit))[0]
            elif document := await asyncio.to_thread(_file, url, research, turn):
                reread.documents[url] = document
        except MissingPageError:
            pass
        except AssistantError as error:
            if not is_web(url):  # A search would go on finding the library's copy of it.
                raise
            reread.failures[url] = error.message

    urls = {url for claim in confirmed(answer) for url in cited_by(claim, answer)}
    await asyncio.gather(*map(read, sorted(urls & _readable(answer))))
    return reread


def require_places(paths: Sequence[str], answer: Answer, reread: Reread) -> None:
    """That a file has gone is a change. A place that was renamed is an error, as is having none left to look in."""
    missing = [path for path in paths if not Path(path).exists()]
    found = [file_path(url) for url in reread.documents if not is_web(url)]
    for path in missing:
        if any(file.is_relative_to(path) for file in found) or (
            missing == [*paths] and not confirmed(answer)
        ):
            raise AssistantError("file", f"{path} is no longer there. Add the watch again where it is now.")


def _readable(answer: Answer) -> set[str]:
    urls = (source.url for source in answer.sources if not source.title.startswith(SNIPPET_LABEL))
    return {url for url in urls if is_web(url) or (url.startswith("file:") and "#" not in url)}


def _file(url: str, research: Research, turn: int) -> Document | None:
    library = research.library
    bearer = library.former_names.bearer(url, turn)
    held = library.stored(bearer) if bearer else library.lookup(url)
    if (path := file_path(held.url if held else url)).exists():
        is_recording = path.suffix.lower() in RECORDINGS
        return library.document(held.id) if held and is_recording else read_file(path)
    # The library keeps what lies on a drive that is unplugged, so one that it has let go was deleted.
    if held or not (bearer or path.parent.is_dir()):
        raise AssistantError("file", f"{path} is out of reach.")
    return None


def digests(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10] for text in texts)


def as_last_seen(answer: Answer, research: Research, seen: frozenset[str]) -> list[Document]:
    """The library's copies of its sources, less what another question has read since. This blocks."""
    documents = []
    for url, title in {source.url: source.title for source in answer.sources}.items():
        passages = chunk(Document(url, "", research.whole_text(url)))
        documents.append(
            Document(url, title, "\n\n".join(p.text for p in passages if digests([p.text]) <= seen))
        )
    return documents


def passages_of(urls: Sequence[str], research: Research) -> frozenset[str]:
    """This blocks."""
    return digests(p.text for url in set(urls) for p in chunk(Document(url, "", research.whole_text(url))))
