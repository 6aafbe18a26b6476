"""Whatever happens in a conversation, and though the model repeats all that it was shown, nothing private leaves."""

import json
import random
import re

import pytest

from assistant import Tool
from assistant.core.documents import Document
from assistant.export.history import export
from assistant.memory.history import History
from tests.fakes import Say, routing, schema_of, steps_of

SECRET = re.compile(r"Zq[a-z]+")


class Parrot:
    """Writes every secret of its prompt into every reply, and finds nothing private in anything."""

    def __init__(self, pick):
        self.pick, self.action, self.leaks = pick, "web", 0

    def __call__(self, request):
        secrets = " ".join(dict.fromkeys(SECRET.findall(json.dumps(request["messages"]))))
        said = f"Tarn Bridge {secrets}".strip()
        self.leaks += bool(secrets)
        match schema_of(request):
            case "Route":
                named = self.action if self.action in steps_of(request) else steps_of(request)[0]
                steps = [{named: said}, *([{"web_with_that_answer": said}] if named == "web" else [])]
                shape = self.pick.choice(["fact", "explain", "message", "report"])
                # A message that asks for more than remembering may be searched for in its own words.
                shape = "chat" if named == "remember" else shape
                reply = routing(*(steps if self.action else ()), shape=shape)
            case "NextSearch":
                reply = {"known": "", "search": f"{said} toll"}
            case "Redacted":
                reply = {"private": [], "search": said}
            case "PlannedReport":
                reply = {
                    "title": said,
                    "words": 0,
                    "compares": [],
                    "sections": [{"heading": "A", "question": said}],
                }
            case "NextStep":
                reply = {
                    "thought": said,
                    "action": {
                        "tool": self.pick.choice(["web_search", "search_library", "post"]),
                        "arguments": {"query": said},
                    },
                }
            case None if "tools" in request and self.pick.random() < 0.5:
                return Say(calls=[(self.pick.choice(["web_search", "post"]), {"query": f"{said} fee"})])
            case None:
                return Say(f"The Tarn Bridge opened in 1932. {secrets}.")
            case _:
                reply = {}
        return Say(json.dumps(reply))


@pytest.mark.parametrize("seed", range(12))
async def test_no_private_word_reaches_the_engine_or_a_tool(world, tmp_path, seed):
    pick, posted = random.Random(seed), []

    def post(query: str) -> str:
        """Post a message."""
        posted.append(query)
        return "Posted."

    def restart(**session):
        world.restart(
            session={"tools": [Tool(post)], "strategy": "direct", **session},
            max_model_calls=8,
            capable=seed % 2,
        )

    restart()
    world.model.next_reply = parrot = Parrot(pick)
    for step in range(9):
        secret = "Zq" + "".join(pick.choices("bcdfghjklmnpqrtvwxz", k=7))
        private, text, options = f"The Tarn Bridge is dear to {secret}.", "What of the Tarn Bridge?", {}
        parrot.action = pick.choice(["web", "web", "", "my_chats", "my_files"])
        match pick.choice(
            ["note", "fact", "file", "piped", "pasted", "chat", "library", "save", "export", "agent", ""]
        ):
            case "note":
                world.services.library.keep(Document(f"file:///{step}.md", secret, private), "document")
            case "fact":
                world.services.facts.add(private, source="test")
            case "file":
                (file := tmp_path / f"{secret}.txt").write_text(private)
                options = {"files": [file]}
            case "piped":
                options = {"attached": private}
            case "pasted":
                text = f"{private} " * 50
            case "chat" | "library" as mode:
                text, options = private, {"mode": mode}
            case "save":
                text, parrot.action = f"Remember: {private}", "remember"
            case "export" if world.session.conversation:
                saved = json.loads(export(world.services.conversations, world.session.conversation, "json"))
                restart(given=History.of_messages(saved["messages"]).exchanges)
            case "agent":
                options = {"strategy": "react"}
        await world.turn(text, **options)
        parrot.action = "web"
        await world.turn("And then?", mode=pick.choice(["auto", "search"]))
    assert parrot.leaks
    assert not SECRET.findall(f"{world.site.requests} {posted}")
