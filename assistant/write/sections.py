"""Has the model write one section of a report, or its summary. Nothing is shown until it has been checked."""

from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.models.preamble import NOT_FOUND, answer_request, is_not_found
from assistant.models.prompt import Part, shorten
from assistant.turn.state import Turn
from assistant.verify.claims import statements_of
from assistant.write.drafting import in_language, token_limit, whole_items, write
from assistant.write.outline import Section

_TOKENS_A_WORD = 1.9  # With room to end the last sentence.
_WORDS_A_SENTENCE = 22
_SUMMARISED_TOKENS = 900


async def section_text(turn: Turn, section: Section, sources: Sequence[Source], words: int) -> str:
    if section.sides:
        instruction = (
            f"Answer with a Markdown table alone: a column for each of {', '.join(section.sides)}, "
            "and up to five rows of short facts from the sources."
        )
    else:
        instruction = (
            f"Answer in one paragraph of {_sentences(words)} sentences, in the sources' own words. Give their names, "
            "dates and numbers, and do not mention the sources."
        )
    shown = turn.evidence.render(sources)
    return await _written(turn, answer_request(shown, str(section), instruction + _language(turn)), words)


async def summary_text(turn: Turn, title: str, sections: Sequence[str], words: int) -> str:
    """Shown whole sections, a model copies the first. So it sees only how each begins."""
    openings = ((statements_of(text) or [""])[0] for text in sections)
    shown = "\n".join(shorten(text, _SUMMARISED_TOKENS // len(sections)) for text in openings)
    instruction = (
        f"Answer in one paragraph of under {words} words, in the sources' own words, "
        "with one very short sentence for each line."
    )
    request = answer_request(shown, f"What are the main facts? {title}", instruction + _language(turn))
    return " ".join(statements_of(await _written(turn, request, words)))


def _sentences(words: int) -> int:
    """A model counts sentences better than words."""
    return max(2, round(words / _WORDS_A_SENTENCE))


def _language(turn: Turn) -> str:
    return in_language(turn.intent.language)


async def _written(turn: Turn, request: str, words: int) -> str:
    async def hold_back(_: str) -> None:
        pass

    parts = turn.prompt(Part("sources and question", "user", request), conversation=False)
    limit = token_limit(int(max(words, 2 * _WORDS_A_SENTENCE) * _TOKENS_A_WORD), turn.intent.language)
    reply = await write(turn, parts, limit, show=hold_back)
    text = reply.text if reply.finish == "stop" else whole_items(reply)
    return "" if is_not_found(text) else text.removesuffix(NOT_FOUND)
