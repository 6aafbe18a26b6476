"""Long calls of an MCP client, which may give up after a minute: progress meanwhile, or a job to ask after."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

PROGRESS_SECONDS = 5
WAIT_SECONDS = 25
MOST_JOBS = 32


@asynccontextmanager
async def reporting_progress(context: Context) -> AsyncIterator[None]:
    async def report() -> None:
        for beat in count(1):
            await asyncio.sleep(PROGRESS_SECONDS)
            await context.report_progress(beat, message="Working")

    reporting = asyncio.create_task(report())
    try:
        yield
    finally:
        reporting.cancel()


class Jobs:
    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[dict[str, Any]]] = {}

    def start(self, work: Coroutine[Any, Any, dict[str, Any]]) -> dict[str, Any]:
        """A finished job is kept until its place is needed, so that a lost reply can be asked for again."""
        if len(self._tasks) >= MOST_JOBS:
            if not (oldest := next((job for job, task in self._tasks.items() if task.done()), None)):
                work.close()
                raise ToolError(f"{MOST_JOBS} jobs are running already. Wait for one with `result`.")
            self._tasks.pop(oldest).exception()  # retrieved, so that asyncio does not log it
        job = os.urandom(4).hex()
        self._tasks[job] = asyncio.create_task(work)
        return _running(job)

    async def result(self, job: str) -> dict[str, Any]:
        if not (task := self._tasks.get(job)):
            raise ToolError("There is no such job. Give the `job` that `ask` or `report` returned.")
        await asyncio.wait([task], timeout=WAIT_SECONDS)
        return task.result() if task.done() else _running(job)

    async def aclose(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)


def _running(job: str) -> dict[str, Any]:
    return {"job": job, "status": "running"}
