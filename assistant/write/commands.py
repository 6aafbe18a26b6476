"""A small model often names a step and leaves out its command, which the source gives in the next line."""

from collections.abc import Sequence
from itertools import pairwise

from assistant.core.answers import Source
from assistant.text.plain import one_line
from assistant.verify.claims import statements_of
from assistant.verify.excerpts import closest, keys_of
from assistant.verify.literal import shared
from assistant.verify.markup import blocks, split_afterword

_MOST_BLOCKS, _LONGEST_BLOCK = 2, 400
_CLOSEST, _SAME_STEP = 2, 0.5


def with_missing_commands(steps: str, sources: Sequence[Source]) -> str:
    """Each comes after the steps, with the source's own sentence that leads into it."""
    if "```" in steps or split_afterword(steps)[1]:
        return steps
    bare = [step for step in statements_of(steps) if "`" not in step]
    told = {
        excerpt.quote
        for step in bare
        for excerpt in closest(step, sources, "")[0][:_CLOSEST]
        if shared(keys_of(step), excerpt.text) >= _SAME_STEP
    }
    written, added = "".join(steps.split()), dict[str, str]()
    for source in sources:
        for (prose, _), (block, code) in pairwise(blocks(source.text)):
            lead_in = max((quote for quote in told if prose.rstrip().endswith(quote)), key=len, default="")
            is_new = code and "".join(code.split()) not in written and len(code) <= _LONGEST_BLOCK
            if code and is_new and lead_in.endswith(":"):
                added.setdefault(code, f"{one_line(lead_in, 400)}\n\n{block.strip()}")
    return "\n\n".join([steps, *list(added.values())[:_MOST_BLOCKS]])
