from pathlib import Path

from assistant.app.attachments import files_for


def test_a_message_names_any_kind_of_file_that_can_be_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("main.c", "main.cpp", "my talk.PPTX", "logo.png"):
        Path(name).write_text("x")
    Path("__init__.py").touch()
    message = 'Do main.cpp and __init__.py match "my talk.PPTX", logo.png or Node.js?'
    assert files_for(message, []) == [Path("main.cpp"), Path("my talk.PPTX")]


def test_a_named_file_joins_an_attachment_of_its_name_unless_it_is_that_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, rent in (("2025", "900"), ("2026", "950"), ("upload", "950"), (".", "1")):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "rent.txt").write_text(rent)
    given = [Path("upload/rent.txt")]
    assert files_for("compare with 2025/rent.txt", given) == [*given, Path("2025/rent.txt")]
    assert files_for("total 2026/rent.txt", given) == files_for("total rent.txt", given) == given
