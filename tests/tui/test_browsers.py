"""Memory, library and history."""


async def test_memory_is_searched_edited_and_forgotten(launch, model):
    model.route({"remember": "I live in Oslo"})
    async with launch() as user:
        facts = user.chat.services.facts
        facts.add("I own a kayak", source="a test")
        await user.ask("Remember that I live in Oslo")
        await user.send("/memory")
        await user.sees("I own a kayak")
        await user.press("down")
        await user.sees("From: a test")

        await user.focus("e", "Input")
        await user.sees("Edit this fact")
        await user.press(*" now", "enter")
        await user.sees("I own a kayak now", "replaced")

        await user.focus("/", "Input")
        await user.press(*"osl")
        await user.sees_no("kayak")
        await user.sees("In the conversation")
        await user.focus("enter", "OptionList")
        await user.press("d")
        await user.sees("Delete this for good?", "The memory")
        await user.choose("yes")
        await user.sees("Nothing matches")
        await user.press("escape")
        await user.sees("Answers with sources")
        assert [fact.text for fact in facts.items()] == ["I own a kayak now"]


async def test_forgetting_in_the_chat_clears_the_screen_and_the_recall(launch, model):
    model.route({"remember": "I live in Oslo"})
    model.route({"forget": "I live in Oslo"})
    async with launch() as user:
        await user.ask("hello")
        await user.ask("Remember that I live in Oslo")
        await user.send("Forget that I live in Oslo")
        await user.choose("yes")
        await user.until(lambda: "Forgotten" in user.screen and "Oslo" not in user.screen)
        await user.press("up")
        await user.until(lambda: user.app.prompt.text == "hello")
        assert user.chat.services.facts.items() == []


async def test_a_document_is_added_asked_about_and_removed(launch, model, site, tmp_path):
    file = tmp_path / "boiler notes.md"
    file.write_text("# Boiler\n\nThe boiler was serviced in March by Ines Calder.")
    model.say("The boiler was serviced in March by Ines Calder.")
    async with launch() as user:
        await user.send(f"/add '{file}' {tmp_path / 'absent.md'}")
        await user.sees("Added 1 document", "Could not add")
        await user.ask("/notes Who serviced the boiler?")
        await user.sees("▸ library", "boiler notes.md")
        assert site.requests == []

        await user.send("/library calder")
        await user.sees("Document added", "serviced in March")
        await user.press("d")
        await user.sees("The library's copy of", "These still mention it")
        await user.choose("yes")
        await user.sees("Nothing matches")
        await user.press("escape")
        await user.sees("Removed source")
        assert user.chat.services.library.items() == []


async def test_history_is_searched_renamed_resumed_and_deleted(launch, saved, model):
    gardens = saved("Gardens", ("Which roses climb?", "Ramblers do."))
    saved("Boats", ("What is a ketch?", "It has two masts."))
    async with launch() as user:
        await user.send("/history ramblers")
        await user.sees("Which roses climb?")
        assert "Boats" not in user.screen
        await user.focus("r", "Input")
        await user.sees("Rename")
        await user.press(*" II", "enter")
        await user.sees_no("Rename this")
        await user.sees("Gardens II")
        await user.press("enter")
        await user.until(lambda: user.chat.session.conversation == gardens)
        await user.ask("/chat And which do not?")
        assert "Ramblers do." in model.last_prompt

        await user.press("ctrl+r")
        await user.sees("open now")
        await user.press("d")
        await user.choose("yes")
        await user.until(lambda: user.chat.session.conversation is None)
        assert [item.title for item in user.chat.services.conversations.items()] == ["Boats"]


async def test_an_unknown_conversation_is_reported_and_the_chat_still_works(launch):
    async with launch(conversation="nope") as user:
        await user.sees("✗", "nope")
        await user.ask("hello")
        await user.sees("Hello.")


async def test_incognito_is_shown_and_saves_nothing(launch, home):
    async with launch(incognito=True) as user:
        await user.ask("hello")
        await user.sees("incognito", "Hello.")
    assert not (home / "assistant.db").exists()


async def test_a_fact_is_learnt_with_consent_and_undone_with_one_key(launch, model):
    model.route("about_me", shape="chat")
    model.about_memory["Statement"] = {"said": "I keep bees", "kind": "health"}
    async with launch() as user:
        await user.send("I keep bees")
        await user.sees("its like from now on?")
        await user.choose("yes")
        await user.sees("Remembered “I keep bees”")
        await user.until(lambda: not user.chat.busy)
        await user.press("ctrl+g")
        await user.sees("Took back")
        assert user.chat.services.facts.items() == []


async def test_a_replaced_fact_is_shown_and_restored(launch):
    async with launch() as user:
        facts = user.chat.services.facts
        old = facts.add("I live in Leeds", source="a test").fact
        facts.add("I live in York", source="a test", replacing=[old])
        await user.send("/memory")
        await user.sees("It replaced", "Not used yet")
        await user.press("down")
        await user.sees("Press r")
        await user.press("r")
        await user.until(lambda: len(facts.items()) == 2)


async def test_a_citation_opens_its_conversation(launch, model):
    model.say(*["We will replace the boiler in May."] * 2)
    async with launch() as user:
        await user.ask("/chat Shall we replace the boiler?")
        first = user.chat.session.conversation
        await user.send("/new")
        await user.until(lambda: user.chat.session.conversation is None)
        model.route("my_chats")
        await user.ask("What did we decide about the boiler?")
        await user.press("ctrl+o")
        await user.sees("Sources", "conversation of")
        await user.press("o")
        await user.until(lambda: user.chat.session.conversation == first)
