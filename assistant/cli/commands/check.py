"""check."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Command, joined
from assistant.core.errors import UsageError
from assistant.text.plain import is_web

if TYPE_CHECKING:
    from assistant.audits.drafts import Draft
    from assistant.cli.invocation import Invocation


@click.command(cls=Command)
@click.argument("text", nargs=-1)
@click.option(
    "--file",
    "files",
    multiple=True,
    type=click.Path(readable=False, allow_dash=True),
    help="Check against this file or address, and search nothing; may be repeated. - is standard input.",
)
@click.option("--question", default="", metavar="TEXT", help="What the text answers.")
@click.option(
    "--second-opinion", is_flag=True, help="Also ask the chat model about what is still unconfirmed."
)
@click.option(
    "--citations",
    is_flag=True,
    help="TEXT is a draft's file or address: check each sentence against the source that it cites.",
)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    help="With --citations, also save the marked draft: .html, .docx (with comments) or .md.",
)
async def check(
    cli: Invocation,
    text: tuple[str, ...],
    files: tuple[str, ...],
    question: str,
    second_opinion: bool,
    citations: bool,
    output: Path | None,
) -> None:
    """Check each claim of a text against files, or else against a search. The text may be piped in."""
    if citations:
        if files or question or second_opinion:
            raise UsageError(
                "--citations works from the draft alone. Leave out --file, --question and --second-opinion."
            )
        await _audit(cli, text, output)
        return
    if output:
        raise UsageError("--output saves an audit. Add --citations.")

    from assistant.app.checking import check_text
    from assistant.cli.piped import is_the_text, read_input
    from assistant.core.documents import Document

    against: list[str | Document] = [file for file in files if file != "-"]
    if is_the_text(text):
        if "-" in files:
            raise UsageError("Standard input cannot be both the text and its source. Pass one as a file.")
        said = joined((await read_input(cli.report, wait=bool(text)),), "text")
    else:
        said = joined(text, "text")
        if "-" in files or not files:
            piped = await read_input(cli.report, wait=bool(files))
            against += [Document("stdin:", "Piped input", piped)] if piped.strip() or files else []

    if against:
        await _offer_entailment(cli)
    if second_opinion or not against:
        services = await cli.with_models(chat=second_opinion, reranker=not against)
    else:
        services = cli.services
    answer = await check_text(
        services,
        said,
        against=against,
        question=joined((question,), "question") if question.strip() else "",
        second_opinion=second_opinion,
        emit=cli.report,
        approve=cli.prompts.approve,
    )
    data = answer.to_json() | {"notices": cli.report.notices}
    cli.cited(data, answer.answer, answer.sources, claims=answer.claims, verdicts=True)


async def _audit(cli: Invocation, named: tuple[str, ...], output: Path | None) -> None:
    from assistant.audits import results
    from assistant.audits.audit import audit

    if output:
        results.check_output(output)
        if any(output.resolve() == Path(name).resolve() for name in named):
            raise UsageError(f"{output} is the draft itself. Name another file.")
        await cli.prompts.allow_replacing(output)
    draft = await _draft(cli, named)
    await _offer_entailment(cli)
    found = await audit(cli.services, draft, cli.report, cli.prompts.approve)
    try:
        if output:
            results.save(found, output)
            cli.report.say(f"Saved to {output}")
    except UsageError:
        if not cli.json:  # A file that cannot be written must not cost the result.
            cli.cited(None, results.as_markdown(found))
        raise
    data = results.as_answer(found).to_json() | {"notices": cli.report.notices}
    cli.cited(data, results.as_markdown(found))


async def _draft(cli: Invocation, named: tuple[str, ...]) -> Draft:
    import asyncio

    from assistant.audits.drafts import Draft, fetch_draft, read_draft
    from assistant.cli.piped import is_the_text, read_input

    if is_the_text(named):
        return Draft.of(await read_input(cli.report, wait=bool(named)))
    if len(named) != 1:
        raise UsageError("Name one draft: a file, an address, or - for standard input.")
    if is_web(named[0]):
        return await fetch_draft(cli.services.fetcher, named[0])
    return await asyncio.to_thread(read_draft, Path(named[0]))


async def _offer_entailment(cli: Invocation) -> None:
    from assistant.models.encoders import ENTAILMENT
    from assistant.setup import encoders

    if (confirm := cli.prompts.confirmer) and not cli.settings.offline:
        await encoders.offer(ENTAILMENT, confirm, cli.report)
