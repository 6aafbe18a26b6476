import base64
import json
import tempfile
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from assistant.sandbox.execution import KEPT_CHARACTERS, both_ends
from assistant.sandbox.files import MAX_FILES, Collector
from assistant.sandbox.protocol import MAX_LINE_BYTES, Decoder, FilePart, Output, Ready

TOKEN = "0123456789abcdef"


def framed(message):
    return f"\n{TOKEN}{json.dumps(message)}\n".encode()


def file_part(name, data=b"x", size=1, first=True):
    return FilePart(kind="file", name=name, data=base64.b64encode(data), first=first, size=size)


noise = st.binary() | st.just(b'\n{"kind": "ready"}\n')
values = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3))


@given(st.lists(st.tuples(noise, st.text())), st.integers(1, 200))
def test_messages_survive_noise_and_any_splitting(pairs, size):
    stream = b"".join(junk + framed({"kind": "stdout", "text": text}) for junk, text in pairs)
    decoder = Decoder(TOKEN)
    messages = [
        m for start in range(0, len(stream), size) for m in decoder.feed(stream[start : start + size])
    ]
    assert messages == [Output(kind="stdout", text=text) for _, text in pairs]


@given(
    st.sampled_from(["done", "file", "call", "died", "stdout", "other"]),
    st.dictionaries(st.sampled_from(["number", "name", "data", "args", "text", "first", "size"]), values),
    st.binary(),
)
def test_malformed_messages_do_not_hide_the_next(kind, fields, junk):
    stream = framed(fields | {"kind": kind}) + TOKEN.encode() + junk + framed({"kind": "ready"})
    assert Decoder(TOKEN).feed(stream)[-1] == Ready(kind="ready")


def test_an_endless_line_is_dropped():
    decoder = Decoder(TOKEN)
    assert decoder.feed(f'{TOKEN}{{"kind": "stdout", "text": "'.encode() + b"x" * MAX_LINE_BYTES) == []
    assert decoder.feed(b'"}' + framed({"kind": "ready"})) == [Ready(kind="ready")]


@given(st.lists(st.sampled_from(["..", ".", "", "a", "C:", "\\", "\0", "b" * 300]), max_size=4).map("/".join))
@example("../beside")
def test_no_name_leaves_the_outputs_folder(name):
    with tempfile.TemporaryDirectory() as root:
        outputs = Path(root, "a/b/c/d/outputs")
        collector = Collector(outputs, limit=10)
        collector.add(file_part(name))
        assert [path for path in Path(root).rglob("*") if path.is_file()] == collector.files
        assert all(file.resolve().is_relative_to(outputs.resolve()) for file in collector.files)
        assert bool(collector.files) != bool(collector.notices)


def test_files_are_limited_in_size_and_number_whatever_they_claim(tmp_path):
    collector = Collector(tmp_path, limit=10)
    collector.add(file_part("large", size=11))
    for index in range(20):
        collector.add(file_part("understated", first=index == 0))
    for index in range(MAX_FILES + 20):
        collector.add(file_part(str(index), b"", 0))
    assert not (tmp_path / "large").exists() and (tmp_path / "understated").stat().st_size == 1
    assert len(list(tmp_path.iterdir())) == MAX_FILES


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 30_000)), max_size=6))
def test_long_output_keeps_both_ends(pieces):
    whole, half = "".join(letter * count for letter, count in pieces), KEPT_CHARACTERS // 2
    assert both_ends(whole).startswith(whole[:half]) and both_ends(whole).endswith(whole[-half:])
    assert (both_ends(whole) == whole) == (len(whole) <= KEPT_CHARACTERS)


def test_a_file_that_arrives_in_part_replaces_nothing(tmp_path):
    (tmp_path / "plot").write_bytes(b"earlier")
    collector = Collector(tmp_path, limit=10)
    collector.add(file_part("plot", b"ne", 3))
    assert ((tmp_path / "plot").read_bytes(), collector.files) == (b"earlier", [])
    collector.add(file_part("plot", b"w", 3, first=False))
    assert ((tmp_path / "plot").read_bytes(), collector.files) == (b"new", [tmp_path / "plot"])
