"""Attached files. Each is uploaded when it is chosen, and waits for its message, so that a reload loses none."""

import asyncio
import shutil
from pathlib import Path, PureWindowsPath

from aiohttp import web

from assistant.app.work import new_id
from assistant.core.disk import make_private_folder
from assistant.core.errors import UsageError
from assistant.page.hub import HUB
from assistant.text.plain import one_line

routes = web.RouteTableDef()
MOST_FILES = 20


@routes.post("/attachments")
async def attach(request: web.Request) -> web.Response:
    """Each file gets a folder of its own, so that it keeps its name and replaces nothing."""
    if not isinstance(upload := (await request.post()).get("file"), web.FileField):
        raise UsageError("No file was sent. Choose it again.")
    name = one_line(PureWindowsPath(upload.filename).name.replace(":", "-"), 10_000)[-80:].lstrip(".")
    file = request.app[HUB].waiting / new_id() / (name or "file")
    make_private_folder(file.parent)
    with file.open("wb") as stream:
        await asyncio.to_thread(shutil.copyfileobj, upload.file, stream)
    return web.json_response({"id": file.parent.name, "name": file.name})


@routes.post("/attachments/{id}/remove")
async def remove(request: web.Request) -> web.Response:
    if file := _waiting(request).get(request.match_info["id"]):
        shutil.rmtree(file.parent)
    return web.Response(status=204)


async def uploaded(request: web.Request, folder: Path) -> list[Path]:
    """Move the files that the form names into `folder`."""
    form = await request.post()
    ids, waiting = dict.fromkeys(map(str, form.getall("attached", ()))), _waiting(request)
    if len(ids) > MOST_FILES:
        raise UsageError(f"At most {MOST_FILES} files can be attached. Add a folder to the library instead.")
    if not ids.keys() <= waiting.keys():
        raise UsageError(
            "An attached file is no longer here, as the assistant was restarted. Attach it again."
        )
    for id in ids:
        make_private_folder(folder / "attached")
        await asyncio.to_thread(shutil.move, waiting[id].parent, folder / "attached" / id)
    return [folder / "attached" / id / waiting[id].name for id in ids]


def _waiting(request: web.Request) -> dict[str, Path]:
    return {file.parent.name: file for file in request.app[HUB].waiting.glob("*/*")}
