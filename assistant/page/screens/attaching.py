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
    if not isinstance(upload := (await request.post()).get("file"), web.FileField):
        raise UsageError("No file was sent. Choose it again.")
    file = await _save(upload, request.app[HUB].waiting)
    return web.json_response({"id": file.parent.name, "name": file.name})


async def _save(upload: web.FileField, folder: Path) -> Path:
    """Each file gets a folder of its own, so that it keeps its name and replaces nothing."""
    name = one_line(PureWindowsPath(upload.filename).name.replace(":", "-"), 10_000)[-80:].lstrip(".")
    file = folder / new_id() / (name or "file")
    make_private_folder(file.parent)
    with file.open("wb") as stream:
        await asyncio.to_thread(shutil.copyfileobj, upload.file, stream)
    return file


@routes.post("/attachments/{id}/remove")
async def remove(request: web.Request) -> web.Response:
    if file := _waiting(request).get(request.match_info["id"]):
        shutil.rmtree(file.parent)
    return web.Response(status=204)


async def uploaded(request: web.Request, folder: Path) -> list[Path]:
    """Move the files that the form names, and save those that it carries, into `folder`."""
    form = await request.post()
    ids, waiting = dict.fromkeys(map(str, form.getall("attached", ()))), _waiting(request)
    carried = [field for field in form.getall("files", ()) if isinstance(field, web.FileField)]
    if len(ids) + len(carried) > MOST_FILES:
        raise UsageError(f"At most {MOST_FILES} files can be attached. Add a folder to the library instead.")
    if not ids.keys() <= waiting.keys():
        raise UsageError(
            "An attached file is no longer here, as the assistant was restarted. Attach it again."
        )
    for id in ids:
        make_private_folder(folder / "attached")
        await asyncio.to_thread(shutil.move, waiting[id].parent, folder / "attached" / id)
    moved = [folder / "attached" / id / waiting[id].name for id in ids]
    return moved + [await _save(upload, folder / "attached") for upload in carried]


def _waiting(request: web.Request) -> dict[str, Path]:
    return {file.parent.name: file for file in request.app[HUB].waiting.glob("*/*")}
