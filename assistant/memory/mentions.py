"""Finding what repeats the words of something that is being erased. Words prove nothing, so these are only offered."""

from collections.abc import Iterator, Sequence

from assistant.core.answers import Answer, Source
from assistant.core.citing import cited_conversation
from assistant.library.library import Library
from assistant.memory.conversations import Conversations, SavedTurn, is_titled_after
from assistant.memory.copies import Cleaned, texts_of
from assistant.memory.erasure import Erasure, Mention
from assistant.memory.outputs import Outputs, is_upload, text_of
from assistant.memory.traces import Gist
from assistant.text.plain import is_web, one_line
from assistant.text.sentences import sentences


class Mentions:
    """`gists` are facts, which are also looked for in other words."""

    def __init__(self, library: Library, erasure: Erasure, gists: Sequence[Gist] = ()) -> None:
        self._library, self._erasure, self._gists = library, erasure, gists
        # A name that another file has taken is that file's now.
        self._urls = [
            url
            for url in erasure.removal.urls
            if not (bearer := library.lookup(url)) or bearer.id in erasure.removal.documents
        ]

    def is_in(self, text: str, *, private: bool = False) -> bool:
        return (
            self._erasure.wording.is_in(text)
            or any(gist.is_in(text, private=private) for gist in self._gists)
            or any(url in text for url in self._urls)
        )

    def in_turns(self, turns: Sequence[Cleaned]) -> Iterator[Mention]:
        for turn in turns:
            clean, conversation = turn.clean, turn.conversation
            sources = clean.answer.sources if clean.answer else []
            said = said_in(clean)
            if not (
                turn.cites
                or self.is_in(said, private=clean.private)
                or any(self._is_another_version(source, clean.id) for source in sources)
            ):
                continue
            parts = (part for part in sentences(said) if self.is_in(part, private=clean.private))
            text, title = one_line(next(parts, clean.message)), conversation.title
            what = "The conversation" if conversation.turns == 1 else "A message and its answer in"
            line = f"{what} “{title}”"
            if text != title:
                line += f": {one_line(text, 120)}"
            if uploads := [file.name for file in clean.attached.files if is_upload(file)]:
                line += f" (with {one_line(', '.join(uploads), 120)})"
            yield Mention("turn", clean.id, text, line, conversation.id, title)

    def in_titles(self, offered: set[int | str]) -> Iterator[Mention]:
        """A title that was made from a message goes with that turn, if it is among those erased or `offered`."""
        conversations, erasure = Conversations(self._library.store), self._erasure
        for item in conversations.items():
            if item.id in erasure.conversations or not self.is_in(item.title):
                continue
            turns = conversations.turns(item.id)
            if not (
                turns and turns[0].id in offered | erasure.turns and is_titled_after(item.title, turns[0])
            ):
                yield Mention("title", item.id, item.title, f"The title “{item.title}”", item.id, item.title)

    def in_files(self, outputs: Outputs) -> Iterator[Mention]:
        """An attached file is a document of its own, and one footer in common does not make it a mention."""
        erasure = self._erasure
        for file in outputs.files():
            if file in erasure.files:
                continue
            if is_upload(file) and not erasure.facts:
                is_mention = erasure.wording.makes_up_most_of(text_of(file))
            else:
                is_mention = erasure.wording.is_in(text_of(file))
            if is_mention:
                yield Mention("file", str(file), file.name, f"The file {one_line(str(file), 400)}")

    def _is_another_version(self, source: Source, turn: int) -> bool:
        """Of a removed file, as when it was saved under a new name and the old one was deleted."""
        if not (self._erasure.texts and source.url.startswith("file:")):
            return False
        bearer = self._library.former_names.bearer(source.url.partition("#")[0], turn)
        if bearer and self._library.stored(bearer):
            return False
        return self._erasure.wording.makes_up_most_of(source.text)


def said_in(turn: SavedTurn) -> str:
    """All its text, but for the passages of pages and files, which are those documents' own."""
    answer = turn.answer or Answer("")
    others = [s for s in answer.sources if not (is_web(s.url) or s.url.startswith("file:"))]
    return "\n".join(
        [
            turn.message,
            answer.answer,
            *(claim.text for claim in answer.claims),
            *(claim.quote for claim in answer.claims if not claim.sources),
            *answer.queries,
            *answer.sent,
            *(text for step in answer.steps for text in texts_of(step)),
            *answer.notices,
            *(source.text for source in others),
            *(source.title for source in others if cited_conversation(source.url)),
            turn.attached.piped,
        ]
    )
