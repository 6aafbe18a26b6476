"""What Open WebUI puts in a message: a task of its own, or the text of attached files before the question."""

import re
from dataclasses import dataclass, replace

from assistant.core.answers import Source
from assistant.text.plain import one_line
from assistant.text.sentences import sentence_spans

# Its requests for titles and tags open with this, and so does its prompt for attached files.
TASK = "### Task:"
_SOURCE = re.compile(r'(?:^|</source>)\s*<source((?: [\w-]+="[^"\n]*")*)>')


@dataclass(frozen=True)
class AttachedFile:
    name: str
    text: str


def split_context(prompt: str) -> tuple[list[AttachedFile], str] | None:
    """The files and what the user wrote. None unless this is the prompt for attached files."""
    instructions, opened, rest = prompt.partition("<context>")
    # A task quotes the conversation, which may hold any tag.
    if not (opened and instructions.startswith(TASK)) or "<chat_history>" in instructions:
        return None
    # The last, so that a file which holds the closing tag cannot pass its words off as the user's.
    ends = list(re.finditer(r"(?:^|</source>)\s*</context>", rest))
    if not ends:
        return None
    end = ends[-1]
    pieces = _SOURCE.split(rest[: end.start()])
    passages: dict[str, list[str]] = {}
    for attributes, text in zip(pieces[1::2], pieces[2::2], strict=True):
        given = dict(re.findall(r' ([\w-]+)="([^"]*)"', attributes))
        name = one_line(given.get("name") or f"Attachment {given.get('id', '')}", 120)
        passages.setdefault(name, []).append(text.strip())
    files = [AttachedFile(name, "\n\n".join(texts)) for name, texts in passages.items()]
    return files, _question(rest[end.end() :].strip())


def _question(ending: str) -> str:
    """Older versions quote the question in a tag, which the message itself may follow."""
    if not ending.startswith("<user_query>"):
        return ending
    quoted, _, message = ending.removeprefix("<user_query>").partition("</user_query>")
    return message.strip() or quoted.strip()


def as_one_text(files: list[AttachedFile]) -> str:
    return "\n\n".join(f"# {file.name}\n\n{file.text}" for file in files)


def named(source: Source, files: list[AttachedFile]) -> Source:
    """A passage of `as_one_text`, under the name of the file that holds most of it."""
    if not files or source.url != "stdin:":
        return source
    sentences = [source.text[start:end] for start, end in sentence_spans(source.text)]
    file = max(files, key=lambda file: sum(len(text) for text in sentences if text in file.text))
    return replace(source, url=f"file:{file.name}", title=file.name)
