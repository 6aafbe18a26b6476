import errno
import os

import pytest

from assistant.core.disk import write_whole


def test_a_write_that_fails_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "minutes.md").write_text("Agreed.")
    monkeypatch.setattr(os, "fsync", full)
    for path in (file, tmp_path / "new.md"):
        with pytest.raises(OSError, match="No space"):
            write_whole(path, b"Not agreed.")
    assert (file.read_text(), list(tmp_path.iterdir())) == ("Agreed.", [file])


@pytest.mark.skipif(os.name == "nt", reason="Unix modes and links")
def test_a_replaced_file_keeps_its_mode_and_the_links_to_it(tmp_path):
    (file := tmp_path / "minutes.md").touch(mode=0o640)
    (link := tmp_path / "latest.md").symlink_to(file)
    write_whole(link, b"Agreed.")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "Agreed.", 0o640)
