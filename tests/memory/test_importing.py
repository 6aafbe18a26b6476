import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.memory import archives
from assistant.memory.importing import import_conversations, import_facts
from tests.store.support import Home

SAID = [{"role": "user", "content": "Grüße"}, {"role": "assistant", "content": "Hello"}]
PLAIN = {"title": "Talk", "created": "2023-11-14T22:13:20Z", "messages": SAID}


def node(parent, role, *parts, **more):
    return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": parts}, **more}}


CHATGPT = {
    "title": "Talk",
    "id": "67ab-1",
    "create_time": 1700000000.5,
    "current_node": "kept",
    "mapping": {
        "root": {"parent": None, "message": None},
        "system": node("root", "system", "Be brief"),
        "asked": node("system", "user", {"content_type": "image_asset_pointer"}, "Grüße"),
        "call": node("asked", "assistant", "search(x)", recipient="web"),
        "tool": node("call", "tool", "results"),
        "kept": node("tool", "assistant", "Hello \ue200cite\ue202turn0search1\ue201"),
        "dropped": node("asked", "assistant", "Another try"),
    },
}
THOUGHT = '<details type="reasoning" done="true">\nHmm\n</details>\nHello'
OPEN_WEBUI = {
    "id": "9f-2",
    "title": "Talk",
    "created_at": 1700000000,
    "chat": {
        "history": {
            "currentId": "b",
            "messages": {
                "a": SAID[0] | {"parentId": None},
                "b": {"role": "assistant", "content": THOUGHT, "parentId": "a"},
                "c": {"role": "assistant", "content": "Another try", "parentId": "a"},
            },
        }
    },
}


@pytest.fixture
def own():
    with Home() as home:
        yield home


def bring(own, tmp_path, data, encoding="utf-8"):
    file = tmp_path / "export.json"
    file.write_text(json.dumps(data, ensure_ascii=False, indent=1), encoding, newline="\r\n")
    report = import_conversations(own.conversations, file, ignore)
    return report.added, report.unchanged, len(report.failed)


@pytest.mark.parametrize("entry", [PLAIN, CHATGPT, OPEN_WEBUI])
def test_each_format_comes_in_once_however_it_was_saved(own, tmp_path, entry):
    assert bring(own, tmp_path, [entry], "utf-16") == (1, 0, 0)
    for encoding in ("utf-8", "utf-8-sig"):
        assert bring(own, tmp_path, [entry], encoding) == (0, 1, 0)
    [conversation] = own.conversations.items()
    assert (conversation.title, conversation.updated) == ("Talk", "2023-11-14T22:13:20Z")
    assert own.conversations.messages(conversation.id) == SAID


def test_chatgpt_s_zip_is_read_as_it_comes(own, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([CHATGPT]))
        archive.writestr("user.json", "{}")
    assert import_conversations(own.conversations, file, ignore).added == 1


def test_a_grown_conversation_gains_its_new_turns_and_a_bad_one_stops_nothing(own, tmp_path):
    bring(own, tmp_path, [PLAIN])
    assert bring(own, tmp_path, [7, PLAIN | {"messages": SAID * 2}, {"messages": []}]) == (1, 0, 2)
    assert [conversation.turns for conversation in own.conversations.items()] == [2]


def test_an_id_from_a_file_never_becomes_a_path(own, tmp_path):
    bring(own, tmp_path, [PLAIN | {"id": "../../x"}])
    assert own.conversations.items()[0].id.isalnum()


@pytest.mark.parametrize("content", [b"", b"[{", b"7", b"[" * 100_000, b"\x00\xff\x01", None], ids=range(6))
def test_a_file_that_is_no_export_gets_one_clear_error(own, tmp_path, content):
    file = tmp_path / "bad.json"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(AssistantError, match=r"bad\.json"):
        import_conversations(own.conversations, file, ignore)
    with pytest.raises(AssistantError, match=r"bad\.json"):
        import_facts(own.facts, file)


def test_facts_come_from_a_text_file(own, tmp_path):
    (file := tmp_path / "facts.txt").write_text(
        f"- Grüße\r\n\r\nI like tea\r\ni like tea.\r\n{'x' * 2000}", "utf-16"
    )
    report = import_facts(own.facts, file)
    assert (report.unchanged, len(report.failed)) == (1, 1)
    assert [fact.text for fact in own.facts.items()] == ["Grüße", "I like tea"]


KEYS = [
    "turns",
    "mapping",
    "chat",
    "history",
    "messages",
    "message",
    "role",
    "content",
    "created",
    "answer",
    "id",
]
JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["user", "assistant", "0001-01-01", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
)


@given(JSON)
def test_any_json_is_read_or_refused(entry):
    with suppress(ValueError):
        assert archives.conversation(entry).turns


@pytest.mark.parametrize("content", ["", None, '<details type="reasoning">Hmm</details>'])
def test_a_missing_answer_is_reported_and_filled_in_from_open_webui_s_output(own, tmp_path, content):
    answer = {"role": "assistant", "content": content}
    entry, events = {"id": "7c-1", "chat": {"messages": [SAID[0], answer]}}, []
    (file := tmp_path / "chats.json").write_text(json.dumps([entry]))
    import_conversations(own.conversations, file, events.append)
    assert events[-1].text.startswith("Messages with no answer in chats.json: 1.")
    answer["output"] = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hmm"}]},
        {"type": "function_call", "name": "search"},
        {"type": "message", "content": [{"type": "output_text", "text": "Servus"}]},
    ]
    assert [bring(own, tmp_path, [entry]) for _ in range(2)] == [(1, 0, 0), (0, 1, 0)]
    [turn] = own.conversations.turns(own.conversations.latest())
    assert (turn.message, turn.answer.answer) == ("Grüße", "Servus")


def test_an_export_from_before_verdicts_gains_them():
    claims = [{"text": "It is.", "sources": [], "supported": holds} for holds in (True, False)]
    entry = {"turns": [{"message": "Is it?", "answer": {"answer": "It is.", "claims": claims}}]}
    [turn] = archives.conversation(entry).turns
    assert [claim.verdict for claim in turn.answer.claims] == ["supported", "unsupported"]
