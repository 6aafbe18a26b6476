"""check."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.options import command, joined
from assistant.core.errors import UsageError

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation


@click.command()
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
@command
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
        from assistant.cli.auditing import audit_draft

        if files or question or second_opinion:
            raise UsageError(
                "--citations works from the draft alone. Leave out --file, --question and --second-opinion."
            )
        await audit_draft(cli, text, output)
        return
    if output:
        raise UsageError("--output saves an audit. Add --citations.")

    from assistant.app.checking import check_text
    from assistant.cli.piped import is_piped, read_input
    from assistant.core.documents import Document
    from assistant.models.encoders import ENTAILMENT
    from assistant.setup import encoders

    against: list[str | Document] = [file for file in files if file != "-"]
    if text == ("-",) or (not text and is_piped()):
        if "-" in files:
            raise UsageError("Standard input cannot be both the text and its source. Pass one as a file.")
        said = joined((await read_input(cli.report, wait=bool(text)),), "text")
    else:
        said = joined(text, "text")
        if "-" in files or not files:
            piped = await read_input(cli.report, wait=bool(files))
            against += [Document("stdin:", "Piped input", piped)] if piped.strip() or files else []

    if against and (confirm := cli.prompts.confirmer) and not cli.settings.offline:
        await encoders.offer(ENTAILMENT, confirm, cli.report)
    with_models = cli.services_with_models(chat=second_opinion, reranker=not against)
    async with with_models if second_opinion or not against else cli.services() as services:
        question = joined((question,), "question") if question.strip() else ""
        answer = await check_text(
            services,
            said,
            against=against,
            question=question,
            second_opinion=second_opinion,
            emit=cli.report,
            approve=cli.prompts.approve,
        )
    data = answer.to_json() | {"notices": cli.report.notices}
    cli.cited(data, answer.answer, answer.sources, claims=answer.claims, verdicts=True)
