"""The user's MCP servers together. With no mcp.json, nothing is started or imported."""

import asyncio
import re
from dataclasses import dataclass

from assistant.config import Settings
from assistant.tools.mcp.config import Listed, read_servers
from assistant.tools.mcp.connection import Connection
from assistant.tools.mcp.tool import McpTool


@dataclass(frozen=True)
class Available:
    tools: list[McpTool]
    problems: list[str]


class Servers:
    """`reserved` are names that no tool may take."""

    def __init__(self, reserved: frozenset[str] = frozenset()) -> None:
        self._reserved = reserved
        self._connections: dict[str, Connection] = {}
        self._made: dict[tuple[Connection, str], McpTool] = {}
        self._changing = asyncio.Lock()

    async def available(self, settings: Settings, *, retry: bool = False) -> Available:
        """Follows mcp.json as it is now. A server that never started is tried again only with `retry`."""
        # There is no telling what even a local server sends out.
        listed = Listed() if settings.offline else read_servers(settings.home)
        async with self._changing:
            for name, old in list(self._connections.items()):
                if old.config != listed.servers.get(name) or old.is_lost or (retry and old.problem):
                    await self._connections.pop(name).aclose()
            self._connections = {
                name: self._connections.get(name) or Connection(name, config)
                for name, config in listed.servers.items()
            }
            connections = list(self._connections.values())
        await asyncio.gather(*(connection.settle() for connection in connections))
        problems = [connection.problem for connection in connections if connection.problem]
        return Available(self._tools(connections), listed.problems + problems)

    async def aclose(self) -> None:
        connections, self._connections, self._made = self._connections, {}, {}
        await asyncio.gather(*(connection.aclose() for connection in connections.values()))
        self._changing = asyncio.Lock()  # The next use may be on another event loop.

    def _tools(self, connections: list[Connection]) -> list[McpTool]:
        made, taken = {}, set(self._reserved)
        for connection in connections:
            for listed in connection.tools:
                name = _identifier(listed.name)
                if name in taken:
                    name = _identifier(f"{connection.name}_{listed.name}")
                if name not in taken:
                    taken.add(name)
                    key = (connection, name)
                    made[key] = self._made.get(key) or McpTool(name, connection, listed)
        self._made = made
        return list(made.values())


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)[:64]
