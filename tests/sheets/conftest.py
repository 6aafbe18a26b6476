import pytest

from assistant.formats.read import read_file


@pytest.fixture
def sheet(tmp_path):
    """Saves a CSV file, and reads it."""

    def save(text, name="costs"):
        (file := tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return read_file(file)

    return save
