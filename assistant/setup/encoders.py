"""Offering to download the rerankers and the entailment model."""

from assistant.core.events import Emit, Notice
from assistant.core.remedies import Remedy
from assistant.models.encoders import Encoder
from assistant.setup.choices import DECLINED, Confirm, recall, remember
from assistant.setup.downloads import in_thread
from assistant.text.plain import one_line


async def offer(encoder: Encoder, confirm: Confirm, emit: Emit, thorough: bool = False) -> None:
    """`thorough` offers again what was refused before."""
    name = encoder.name
    if encoder.installed() or (not thorough and recall(name) == DECLINED):
        return
    if not await confirm(f"Download the {name} ({encoder.size_mb} MB) from Hugging Face? {encoder.gain}"):
        remember(name, DECLINED)
        return
    try:
        await in_thread(encoder.install, emit)
    except Exception as error:  # optional, so no failure of it may cost the user a turn
        # Or every start would wait for the same unreachable hub.
        remember(name, DECLINED)
        reason = one_line(str(error), 160).rstrip(".")
        emit(Notice(f"Going on without the {name} ({reason}).", Remedy("setup")))
