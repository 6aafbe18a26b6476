"""The plan of an erasure: what goes, and what only mentions it and is left to the user."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from assistant.core.approval import ApprovalRequest
from assistant.library.removal import Removal
from assistant.memory.facts import Fact
from assistant.memory.traces import Wording
from assistant.text.plain import one_line

_LISTED = 40


@dataclass(frozen=True)
class Mention:
    """Something of the user's own that repeats what is erased. `text` is the part that does.

    `id` is that of the turn, conversation, watch or document, or the path of the file. `line` offers it to the user.
    """

    kind: Literal["turn", "title", "conversation", "watch", "file", "document"]
    id: int | str
    text: str
    line: str
    conversation: str = ""
    title: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


@dataclass
class Erasure:
    """`names` are the things that the user named, by id, and `going` has a line for all that goes with them.

    `titles` are conversations that lose their title. `files` lie in the home folder. `digests` are those of the
    removed files' contents, and `texts` what those files say. `wording` finds the words of all that was named.
    """

    names: dict[int | str, str] = field(default_factory=dict)
    going: list[str] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    conversations: set[str] = field(default_factory=set)
    turns: set[int] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)
    watches: set[int] = field(default_factory=set)
    spaces: set[str] = field(default_factory=set)
    removal: Removal = field(default_factory=Removal)
    files: set[Path] = field(default_factory=set)
    digests: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    wording: Wording = field(default_factory=lambda: Wording([]))

    @property
    def question(self) -> ApprovalRequest:
        lines = [one_line(line, 400) for line in self.going[:_LISTED]]
        if len(self.going) > _LISTED:
            lines.append(f"and {len(self.going) - _LISTED:,} more")
        return ApprovalRequest("delete", "\n".join(lines), optional=tuple(m.line for m in self.mentions))


@dataclass(frozen=True)
class Erased:
    """What an erasure did. Of its mentions, `ticked` went too and `kept` are as they were."""

    names: dict[int | str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    ticked: list[Mention] = field(default_factory=list)
    kept: list[Mention] = field(default_factory=list)

    @property
    def summary(self) -> str:
        lines = [f"Deleted: {one_line(name)}" for name in self.names.values()][:_LISTED]
        return "\n".join([*lines, *self.remarks]) or "Nothing was deleted."

    @property
    def remarks(self) -> list[str]:
        """What happened besides the deletion of what was named."""
        lines = [f"Deleted the file {one_line(str(file), 4000)}" for file in self.files]
        if self.ticked:
            lines.append(f"Mentions deleted with it: {len(self.ticked):,}")
        if self.kept:
            lines.append(f"Mentions kept: {len(self.kept):,}")
        return lines

    def to_json(self) -> dict[str, object]:
        turns = [mention for mention in self.kept if mention.kind == "turn"]
        return {
            "deleted": list(self.names),
            "mentions": [
                {"conversation": m.conversation, "title": m.title, "turn": m.id, "text": m.text}
                for m in turns
            ],
            "other_mentions": [
                {"kind": m.kind, "id": m.id, "text": m.text} for m in self.kept if m not in turns
            ],
            "mentions_deleted": len(self.ticked),
            "files_deleted": [str(file) for file in self.files],
        }
