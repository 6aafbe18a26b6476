"""Writing to the disk so that nothing is lost, and nothing is shown to the machine's other users."""

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """`mkdir` gives its mode to the last folder alone, and leaves the others that it makes open."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
        missing.mkdir(mode=0o700, exist_ok=True)


def derived_folder(home: Path, digest: str) -> Path:
    """The folder for what is made from a file with this SHA-256, such as a transcript. Erasure reaches it there."""
    return home / "derived" / digest


def close_to_others(path: Path) -> None:
    # Some file systems have no modes, and a sticky folder such as /tmp is everybody's.
    with suppress(OSError):
        mode = path.stat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX:
            path.chmod(mode & 0o700)


def write_whole(path: Path, content: bytes | bytearray) -> None:
    """All or nothing: a file that is there stays as it was until the new one is complete on the disk."""
    path = Path(os.path.realpath(path))
    if (exists := path.exists()) and not path.is_file():  # A pipe or a device has nothing to lose.
        path.write_bytes(content)
        return
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        draft.touch(mode=0o600 if exists else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if exists:
            with suppress(OSError):
                shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
