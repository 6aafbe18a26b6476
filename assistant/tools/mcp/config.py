"""mcp.json in the home folder, in the form that other MCP clients use."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from assistant.config import Url, read_config_text
from assistant.text.plain import one_line

# ${NAME}, ${env:NAME} and ${NAME:-default}, as other clients write them.
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^{}]*))?\}")
_FILLED_KEYS = ("command", "args", "env", "cwd", "url", "headers")


class ServerConfig(BaseModel, coerce_numbers_to_str=True):
    """Keys that only other clients know are ignored, so that a file can be copied from one."""

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field({}, repr=False)
    cwd: str | None = None
    url: Url | None = None
    headers: dict[str, str] = Field({}, repr=False)
    disabled: bool = False
    approved: list[str] = Field([], validation_alias=AliasChoices("autoApprove", "alwaysAllow"))
    timeout: float = Field(60, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _from_environment(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        return entry | {key: _filled(entry[key]) for key in _FILLED_KEYS if key in entry}

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("it needs either `command` or `url`")
        return self


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _filled_text(item) for key, item in value.items()}
    return list(map(_filled_text, value)) if isinstance(value, list) else _filled_text(value)


def _filled_text(value: Any) -> Any:
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    name, default = match.groups()
    if default is None and name not in os.environ:
        raise ValueError(f"the environment variable {name} is not set")
    return os.environ.get(name) or default or ""


@dataclass(frozen=True)
class Listed:
    """One wrong entry does not cost the others."""

    servers: dict[str, ServerConfig] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_servers(home: Path) -> Listed:
    file = home / "mcp.json"
    try:
        data = json.loads(read_config_text(file).strip() or '{"mcpServers": {}}')
    except (FileNotFoundError, NotADirectoryError):
        return Listed()
    except (OSError, ValueError, RecursionError) as error:
        return Listed(problems=[f"{file} cannot be read: {error}. Correct or remove it."])
    if not isinstance(data, dict) or not isinstance(entries := data.get("mcpServers"), dict):
        return Listed(problems=[f'{file} lists no servers. Put them under "mcpServers", by name.'])
    listed = Listed()
    for name, entry in entries.items():
        if isinstance(entry, dict) and entry.get("disabled") is True:
            continue  # its variables need not be set
        try:
            if not (server := ServerConfig.model_validate(entry)).disabled:
                listed.servers[one_line(name, 60)] = server
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, [one_line(name, 60), *problem["loc"]]))
            reason = problem["msg"].removeprefix("Value error, ")
            listed.problems.append(f"`{where}` in {file} is not valid: {reason}. Correct or remove it.")
    return listed
