"""Has the model write one section of a report, or its summary. Nothing is shown until it has been checked."""

from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.models.preamble import NOT_FOUND, answer_request, examples, is_not_found
from assistant.models.prompt import Part, shorten
from assistant.turn.state import Turn
from assistant.verify.claims import statements_of
from assistant.write.drafting import in_language, token_limit, whole_items, write
from assistant.write.outline import Section

_TOKENS_A_WORD = 1.9  # With room to end the last sentence.
_WORDS_A_SENTENCE = 22
_SUMMARISED_TOKENS = 900
_IN_A_PARAGRAPH = (
    "Answer in one paragraph of up to {} sentences, the direct answer first. Copy the facts from the sources, "
    "with their names, dates and numbers. Add nothing."
)
# Only told to keep to its sources, a small model opens with a stock phrase and pads from memory.
_WORKED = (
    answer_request(
        "# Skerry counts the cost\nThe mayor, Ida Roos, was elected in 2016.\n"
        "She said the flood ruined 340 homes in Nether Quay on 4 May.\nThe town is known for its regatta.\n"
        "# After the water\nRepairs will cost 12 million euros, the insurer Hansa estimates.\n"
        "Also lost were:\n1. The Tolle footbridge\n2. Two schools",
        "Damage: Skerry flood homes damaged and cost",
        _IN_A_PARAGRAPH.format(6),
    ),
    "The flood ruined 340 homes in Nether Quay on 4 May, mayor Ida Roos said. The Tolle footbridge and two "
    "schools were also lost. Repairs will cost 12 million euros, the insurer Hansa estimates.",
)


async def section_text(turn: Turn, section: Section, sources: Sequence[Source], words: int) -> str:
    if section.sides:
        instruction = (
            f"Answer with a Markdown table alone: a column for each of {', '.join(section.sides)}, "
            "and up to five rows of short facts from the sources."
        )
    else:
        instruction = _IN_A_PARAGRAPH.format(_sentences(words))
    request = answer_request(turn.evidence.render(sources), str(section), instruction + _language(turn))
    text = await _written(turn, request, words, [] if section.sides else examples([_WORKED]))
    return _without_an_afterword(text)


def _without_an_afterword(text: str) -> str:
    """A lone sentence after the paragraph is a remark about the task, whose words may all be in the sources."""
    body, _, last = text.strip().rpartition("\n\n")
    return body if len(statements_of(body)) > 1 and len(statements_of(last)) == 1 else text


async def summary_text(turn: Turn, title: str, points: Sequence[str], words: int) -> str:
    """Shown whole sections, a model copies the first. So it sees only the main point of each."""
    shown = "\n".join(shorten(text, _SUMMARISED_TOKENS // len(points)) for text in points)
    instruction = (
        f"Summarise the sources in one paragraph of under {words} words. Use whole sentences and the "
        "sources' own words. Add nothing."
    )
    request = answer_request(shown, f"What are the main facts? {title}", instruction + _language(turn))
    return " ".join(statements_of(await _written(turn, request, words)))


def _sentences(words: int) -> int:
    """A model counts sentences better than words."""
    return max(2, round(words / _WORDS_A_SENTENCE))


def _language(turn: Turn) -> str:
    return in_language(turn.intent.language)


async def _written(turn: Turn, request: str, words: int, worked: Sequence[Part] = ()) -> str:
    async def hold_back(_: str) -> None:
        pass

    parts = turn.prompt(*worked, Part("sources and question", "user", request), conversation=False)
    limit = token_limit(int(max(words, 2 * _WORDS_A_SENTENCE) * _TOKENS_A_WORD), turn.intent.language)
    reply = await write(turn, parts, limit, show=hold_back)
    text = reply.text if reply.finish == "stop" else whole_items(reply)
    return "" if is_not_found(text) else text.removesuffix(NOT_FOUND)
