"""setup, doctor, stop, serve, web, mcp and completion."""

from __future__ import annotations

import io
import threading
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Command
from assistant.core.errors import AssistantError, UsageError
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation
    from assistant.page.guard import Share
    from assistant.setup.doctor import Check

documents_flag = click.option(
    "--documents", is_flag=True, help="Also search the documents that you added to the library."
)


@click.command(cls=Command)
@click.option("--small", is_flag=True, help="Use the small models from Hugging Face, and save that choice.")
async def setup(cli: Invocation, small: bool) -> int:
    """Install what is missing. With --model, also save that choice."""
    from assistant.setup.choices import save_setting
    from assistant.setup.doctor import diagnose
    from assistant.setup.first_run import ready

    if small and cli.model:
        raise UsageError("Pass either --small or --model, not both.")
    if small or cli.model:
        cli.refuse_incognito()
    prepared = ready(
        cli.settings,
        confirm=cli.prompts.confirmer,
        emit=cli.report,
        small=small,
        thorough=True,
        save_choices=not cli.yes and not cli.incognito,
    )
    async with prepared as settings:
        if cli.model:
            save_setting(settings.home, "model", cli.model)
        return _print_checks(cli, await diagnose(settings, search=False))


@click.command(cls=Command)
@click.option("--trial", is_flag=True, help="Run a dozen invented errands on the chat model, and time it.")
async def doctor(cli: Invocation, trial: bool) -> int:
    """Check each part and name the fix. Installs nothing."""
    from assistant.core.events import Progress
    from assistant.setup.doctor import Check, diagnose

    if trial:
        return await _trial(cli)
    try:
        settings = cli.settings
    except AssistantError as error:
        return _print_checks(cli, [Check.failed("Settings", error)])
    cli.report(Progress("Checking"))
    home, *others = await diagnose(settings)
    return _print_checks(cli, [await _offer_salvage(cli, home), *others])


async def _trial(cli: Invocation) -> int:
    from assistant.app.errands import run_errands
    from assistant.setup.first_run import ready

    async with ready(cli.settings, confirm=None, emit=cli.report) as settings:
        result = await run_errands(settings, cli.report)
    lines = []
    for errand in result.errands:
        lines.append(f"{'right' if errand.right else 'WRONG':<6}{errand.seconds:>6.1f} s  {errand.name}")
        if not errand.right:
            lines.append(f"{'':<16}{one_line(errand.answer, 160)}")
    lines += [
        "",
        f"{settings.model} got {result.right} of {result.cases} right, "
        f"and {'passed' if result.capable else 'failed'} the trial of tool calls.",
    ]
    for activity, speed in (("reads", result.reading_speed), ("writes", result.writing_speed)):
        if speed:
            lines.append(f"It {activity} {speed:.0f} tokens a second.")
    cli.result({"model": settings.model} | asdict(result), "\n".join(lines))
    return 0


async def _offer_salvage(cli: Invocation, home: Check) -> Check:
    from assistant.app import repairing
    from assistant.setup.doctor import check_home

    if not repairing.can_salvage(home):
        return home
    question = f"{home.detail} Save what can be read in a new database, and keep the damaged file beside it?"
    if cli.incognito or not await cli.prompts.confirm(question):
        fix = "Restore it from a backup, or close other assistants and run `assistant doctor --yes`"
        return replace(home, fix=f"{fix} to save what can be saved.")
    cli.report(await repairing.salvage_home(cli.settings))
    return await check_home(cli.settings)


@click.command(cls=Command)
async def stop(cli: Invocation) -> None:
    """Stop the Ollama that the assistant started."""
    from assistant.models.ollama import address, ollama_url
    from assistant.setup.server import SharedServer

    url = ollama_url(cli.settings)
    stopped = await SharedServer(url, keep_warm=0).stop()
    text = "Stopped Ollama" if stopped else "No Ollama that the assistant started is running"
    cli.result({"stopped": stopped}, f"{text} at {address(url)}.")


def _print_checks(cli: Invocation, checks: list[Check]) -> int:
    lines = []
    for check in checks:
        state = "ok" if check.ok else "FAIL" if check.required else "warn"
        lines.append(f"{state:<5} {check.name:<16} {check.detail}")
        if check.fix:
            lines.append(f"{'':<22} Fix: {check.fix}")
    failed = [check for check in checks if check.required and not check.ok]
    data = {"ok": not failed, "checks": [vars(check) for check in checks], "notices": cli.report.notices}
    if failed:
        data["error"] = {"code": "doctor", "message": f"{failed[0].detail} {failed[0].fix}".strip()}
    cli.result(data, "\n".join(lines))
    return 1 if failed else 0


@click.command(cls=Command)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs --key.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one."
)
@click.option("--key", envvar="ASSISTANT_SERVE_KEY", help="The API key that clients must send.")
@documents_flag
async def serve(cli: Invocation, host: str, port: int, key: str | None, documents: bool) -> None:
    """Serve checked answers to chat windows and editors, through OpenAI's API."""
    import asyncio

    from assistant.core.events import Progress
    from assistant.serve.access import listen, require_key
    from assistant.serve.http import serving
    from assistant.setup.first_run import ready

    require_key(host, key)
    with listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1"
        async with ready(cli.settings, confirm=cli.prompts.confirmer, emit=cli.report) as settings:
            cli.report(Progress("Loading the model"))
            async with serving(settings, listener, key=key, documents=documents):
                cli.result({"url": url}, f"Serving at {url}. Ctrl+C stops it.")
                await asyncio.Event().wait()


@click.command(cls=Command)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8766, show_default=True, help="0 takes a free one."
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option("--share", is_flag=True, help="Also serve the home network, to devices that you pair.")
@click.option("--address", metavar="IP", help="The address to share on, if this machine has several.")
async def web(cli: Invocation, port: int, no_open: bool, share: bool, address: str | None) -> None:
    """Open the assistant in your browser."""
    import asyncio
    import webbrowser

    from assistant.page.server import serving
    from assistant.serve.access import listen

    if address and not share:
        raise UsageError("--address goes with --share.")
    listener, shared = cli.opened.enter_context(listen("127.0.0.1", port)), None
    if share:
        from assistant.page.network import home_address

        shared = cli.opened.enter_context(listen(home_address(address), port))
    async with serving(cli.settings, listener, shared, incognito=cli.incognito, yes=cli.yes) as guard:
        if not no_open:
            threading.Thread(target=webbrowser.open, args=[guard.ticket_url()], daemon=True).start()
        data, lines = {"url": guard.url}, [f"The assistant is at {guard.url}"]
        if guard.share:
            data["pairing_url"] = guard.share.pairing_url
            lines.append(_invitation(guard.share))
        cli.result(data, "\n".join([*lines, "Ctrl+C stops it."]))
        await asyncio.Event().wait()


def _invitation(share: Share) -> str:
    import segno

    segno.make_qr(share.pairing_url).terminal(picture := io.StringIO(), compact=True, border=2)
    return (
        f"\nTo pair one device within ten minutes, scan this or open {share.pairing_url}\n{picture.getvalue()}"
        f"Its browser will warn of our own certificate, whose SHA-256 fingerprint is\n{share.fingerprint}\n"
    )


@click.command(cls=Command)
@documents_flag
async def mcp(cli: Invocation, documents: bool) -> None:
    """Serve search, read, ask and check to other agents over MCP."""
    import asyncio

    from assistant.serve.mcp import open_server

    # Standard input carries the protocol, so there is nobody to ask.
    confirm = cli.prompts.confirmer if cli.yes else None
    async with open_server(cli.settings, documents=documents, confirm=confirm, emit=cli.report) as server:
        # The SDK's read of standard input cannot be cancelled, so a signal leaves it behind.
        await asyncio.shield(server.run_stdio_async())


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
async def completion(cli: Invocation, shell: str) -> None:
    """Print the completion script for a shell."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "assistant", "_ASSISTANT_COMPLETE").source()
    cli.result({"script": script}, script)
