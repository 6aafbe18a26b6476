"""The outline of a report, and its summary."""

from collections.abc import Sequence

from assistant.models.prompt import Part, as_json, examples

_PLAN = (
    "Plan a report: one section for each thing that is asked, or four for a bare topic, each with the question "
    "that it answers. If it compares things, name them. Give the length in words that is asked for, or else 0. "
    "A page is 450 words."
)
_EXAMPLE = {
    "title": "The Skerry Flood",
    "words": 350,
    "compares": [],
    "sections": [
        {"heading": "What happened", "question": "When and how did the Skerry flood happen?"},
        {"heading": "Cost", "question": "What damage did the Skerry flood do, and what did it cost?"},
    ],
}
SECTION = (
    "Write only the section “{heading}” of that report, on this: {question}\n{form} Give no heading. "
    "Say nothing that the report so far has said. If the sources have nothing on it, say just that."
)
PARAGRAPH = "Make it one connected paragraph of about {words} words, the main point first, with names, dates and numbers."
TABLE = "Make it a Markdown table of up to five rows of short facts, with the header: | Point | {sides} |"
SO_FAR = "The report so far:\n{text}"
SUMMARY = "Give the report's main finding in two sentences of your own, for someone who reads no further."


def outline_request(titles: Sequence[str], asked: str) -> list[Part]:
    example = _request(
        ["Skerry counts the cost"], "350 words on the 2019 Skerry flood: what happened and its cost"
    )
    return [
        *examples([(example, as_json(_EXAMPLE))]),
        Part("headlines and request", "user", _request(titles, asked)),
    ]


def _request(titles: Sequence[str], asked: str) -> str:
    return "\n".join(["Headlines:", *titles, "", f"Request: {asked}", _PLAN])
