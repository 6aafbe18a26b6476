"""Asking the one question of an erasure, and reporting what went."""

from typing import TYPE_CHECKING

from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import UsageError
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.app.erasing import Eraser, Erasure
    from assistant.cli.invocation import Invocation

_SHOWN = 20


async def erase(
    cli: "Invocation", eraser: "Eraser", erasure: "Erasure", *, is_exact: bool = True, yes_ticks: bool = True
) -> None:
    """A program is taken at its word if what it named `is_exact`. With `yes_ticks`, --yes deletes the mentions too."""

    async def approve(request: ApprovalRequest) -> Approval:
        if cli.prompts.attended or (cli.yes and yes_ticks):
            return await cli.prompts.approve(request)
        if not (is_exact or cli.yes):
            cli.report.say(request.text)
            raise UsageError("Erase all of this? Pass --yes to confirm.")
        return Approval(granted=True)

    erased = await eraser.erase(erasure, approve)
    if erased.kept and not cli.prompts.attended:
        cli.report.say("These still mention it, and were kept:")
        for mention in erased.kept[:_SHOWN]:
            cli.report.say(f"  {mention.conversation or mention.id}  {mention.line}")
    lines = [f"Deleted {id}: {one_line(name)}" for id, name in erased.names.items()]
    cli.result(erased.to_json(), "\n".join([*lines, *erased.remarks]) or erased.summary)
