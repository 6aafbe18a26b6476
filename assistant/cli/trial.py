"""`doctor --trial`."""

from dataclasses import asdict

from assistant.app.errands import run_errands
from assistant.cli.invocation import Invocation
from assistant.setup.first_run import ready
from assistant.text.plain import one_line


async def print_trial(cli: Invocation) -> int:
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
