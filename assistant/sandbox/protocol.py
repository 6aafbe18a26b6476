"""What the driver may say: lines of JSON, each after a secret token. Any other line is noise."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field, TypeAdapter, ValidationError

MAX_LINE_BYTES = 2 << 20


class Ready(BaseModel):
    kind: Literal["ready"]


class Output(BaseModel):
    kind: Literal["stdout", "stderr"]
    text: str


class Call(BaseModel):
    kind: Literal["call"]
    name: str
    args: list[Any]
    kwargs: dict[str, Any]


class FilePart(BaseModel):
    """`size` is that of the whole file."""

    kind: Literal["file"]
    name: str
    data: Base64Bytes
    first: bool
    size: int


class Skipped(BaseModel):
    kind: Literal["skipped"]
    name: str


class Done(BaseModel):
    kind: Literal["done"]
    number: int
    result: str | None = None
    error: str | None = None
    final: str | None = None
    out_of_memory: bool = False


class Died(BaseModel):
    kind: Literal["died"] = "died"
    status: int | None = None
    out_of_memory: bool = False


Message = Ready | Output | Call | FilePart | Skipped | Done | Died
_MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])


class Decoder:
    """Turns bytes, however they are split, into messages. `noise` explains a failed start."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()
        self._unfinished = b""
        self.noise = ""

    def feed(self, data: bytes) -> list[Message]:
        *lines, unfinished = (self._unfinished + data).split(b"\n")
        self._unfinished = unfinished if len(unfinished) <= MAX_LINE_BYTES else b""
        messages = []
        for line in lines:
            if line.startswith(self._token):
                try:
                    messages.append(_MESSAGE.validate_json(line[len(self._token) :]))
                except ValidationError:
                    continue
            elif line.strip():
                self.noise = line[:300].decode(errors="replace")
        return messages
