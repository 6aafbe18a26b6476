"""`check --citations`."""

import asyncio
from pathlib import Path

from assistant.app.services import Services
from assistant.audits import results
from assistant.audits.audit import audit
from assistant.audits.drafts import Draft, fetch_draft, read_draft
from assistant.cli.invocation import Invocation
from assistant.cli.piped import is_piped, read_input
from assistant.core.errors import UsageError
from assistant.models.encoders import ENTAILMENT
from assistant.setup import encoders
from assistant.text.plain import is_web


async def audit_draft(cli: Invocation, named: tuple[str, ...], output: Path | None) -> None:
    if output:
        results.check_output(output)
        if any(output.resolve() == Path(name).resolve() for name in named):
            raise UsageError(f"{output} is the draft itself. Name another file.")
        if output.exists() and not await cli.prompts.confirm_or_fail(f"Replace {output}?"):
            raise UsageError(f"{output} was left as it is. Name another file.")
    async with cli.services() as services:
        draft = await _draft(cli, services, named)
        if (confirm := cli.prompts.confirmer) and not cli.settings.offline:
            await encoders.offer(ENTAILMENT, confirm, cli.report)
        found = await audit(services, draft, cli.report, cli.prompts.approve)
    try:
        if output:
            results.save(found, output)
            cli.report.say(f"Saved to {output}")
    except UsageError:
        if not cli.json:  # A file that cannot be written must not cost the result.
            cli.cited(None, results.as_markdown(found))
        raise
    cli.cited(
        results.as_answer(found).to_json() | {"notices": cli.report.notices}, results.as_markdown(found)
    )


async def _draft(cli: Invocation, services: Services, named: tuple[str, ...]) -> Draft:
    if named == ("-",) or (not named and is_piped()):
        return Draft.of(await read_input(cli.report, wait=bool(named)))
    if len(named) != 1:
        raise UsageError("Name one draft: a file, an address, or - for standard input.")
    if is_web(named[0]):
        return await fetch_draft(services.fetcher, named[0])
    return await asyncio.to_thread(read_draft, Path(named[0]))
