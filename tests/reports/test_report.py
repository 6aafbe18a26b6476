import random
import time
from types import SimpleNamespace

import pytest

from assistant.core.approval import Approval
from assistant.core.events import Checked, Delta
from assistant.reports.outline import Outline, Section
from tests.fakes import Say, schema_of

ASKED = "Write a report on the Tarn Bridge"
OPENED, BORN = "The Tarn Bridge opened in 1932.", "Edith Marlow was born in Kendal."
TWO = {"Opening": "when the Tarn Bridge opened", "Designer": "Edith Marlow born"}


def outline(sections=TWO, **more):
    listed = [{"heading": heading, "question": query} for heading, query in sections.items()]
    usual = {"title": "Tarn Bridge", "words": 0, "compares": []}
    return usual | {"sections": listed} | more


async def test_finished_sections_are_saved_as_they_come_and_kept_after_a_stop(world):
    world.model.say(outline(), OPENED, Say(["Edith "], endless=True))
    async for event in world.session.stream(ASKED, strategy="report"):
        if isinstance(event, Checked):
            [saved] = world.services.conversations.turns(world.session.conversation)
            world.session.cancel()
    assert saved.answer.answer == event.answer.answer
    assert event.answer.answer == "# Tarn Bridge\n\n## Opening\n\nThe Tarn Bridge opened in 1932 [1]."
    assert (event.status, len(event.answer.sources)) == ("cancelled", 1)


@pytest.mark.parametrize(
    ("approval", "opening"),
    [
        (Approval(True, edited="# Her life\r\n1. Edith Marlow"), "# Her life\n\n## Edith Marlow\n\nEdith"),
        (Approval(False), "The outline was not approved"),
    ],
)
async def test_the_outline_can_be_edited_or_refused(world, approval, opening):
    async def approve(request):
        assert request.text.splitlines()[1] == "Opening: when the Tarn Bridge opened"
        return approval

    world.restart(session={"approve": approve})
    world.model.say(outline(), BORN)
    assert (await world.ask(ASKED, strategy="report")).answer.startswith(opening)


async def test_a_follow_up_draws_on_pages_that_the_engine_does_not_return(world, encoders):
    world.model.say(outline(), OPENED, BORN, "Edith Marlow studied engineering in Leeds.")
    await world.ask(ASKED, strategy="report")
    world.site.index("/marlow", "Nothing alike")
    answer = await world.ask("Where did the Tarn Bridge's designer study engineering?")
    assert answer.claims[0].sources == [s.n for s in answer.sources if s.url == world.designer]


def test_an_outline_reads_back_as_it_was_shown():
    pick = random.Random(2)
    for _ in range(200):
        texts = ["x" + "".join(pick.choices(["a", ": b", " - c", "1.", "#", "é"], k=4)) for _ in range(5)]
        shown = Outline(texts[0], [Section(*texts[1:3]), Section(*texts[3:], sides=("a", "b"))])
        assert shown.edited(str(shown)) == shown or str(shown.sections[0]) == str(shown.sections[1])


async def test_each_section_is_checked_and_written_from_passages_of_its_own(world):
    world.model.route("web", shape="report")
    world.model.say(outline(), f"{OPENED} It cost 9 million pounds.", BORN)
    answer = await world.ask(ASKED)
    assert answer.answer.split("\n\n") == [
        "# Tarn Bridge",
        *("## Opening", "The Tarn Bridge opened in 1932 [1]. It cost 9 million pounds [unverified]."),
        *("## Designer", "Edith Marlow was born in Kendal [2]."),
    ]
    assert [(s.n, s.url) for s in answer.sources] == [(1, world.bridge), (2, world.designer)]
    assert not answer.grounded
    assert [delta.text.count("## ") for delta in world.seen(Delta)] == [1, 1]
    assert f"The report so far:\n{OPENED}" in world.model.last_prompt


async def test_a_long_report_opens_with_a_summary(world, monkeypatch):
    monkeypatch.setattr("assistant.reports.report._SUMMARISED_FROM", 10)
    world.model.say(outline(), OPENED, BORN, BORN)
    answer = await world.ask(ASKED, strategy="report")
    assert answer.answer.startswith("# Tarn Bridge\n\nEdith Marlow was born in Kendal [2].\n\n## Opening")
    assert answer.grounded


async def test_what_was_not_found_is_listed_and_the_call_limit_does_not_end_a_report(world, encoders):
    world.restart(max_model_calls=3)
    world.model.say(outline(TWO | {f"Part {n}": f"zzz{n}" for n in range(3)}), OPENED, BORN)
    answer = await world.ask(ASKED, strategy="report")
    assert answer.answer.partition("## What could not be found")[2].count("- Part") == 3
    assert (answer.status, answer.grounded) == ("complete", False)


async def test_things_that_are_compared_get_a_table(world, encoders):
    world.site.article("/fell", "Fell Bridge", "The Fell Bridge opened in 1961.")
    table = "| | Tarn Bridge | Fell Bridge |\n|---|---|---|\n| Opened | 1932 | 1961 |"
    world.model.say(outline(compares=["Tarn Bridge", "Fell Bridge"]), table, BORN)
    answer = await world.ask(ASKED, strategy="report")
    assert (
        "## Side by side\n\n" + table.replace("1932", "1932 [1]").replace("1961", "1961 [2]") in answer.answer
    )


async def test_a_length_that_was_asked_for_sets_each_section_s(world):
    asked = []
    for words in (200, 700):
        world.model.say(outline({"Opening": TWO["Opening"]}, words=words), OPENED)
        await world.ask(ASKED, strategy="report")
        asked.append([r for r in world.model.requests if not schema_of(r)][-1]["messages"][-1]["content"])
    assert ("about 200 words" in asked[0], "about 400 words" in asked[1]) == (True, True)


async def test_time_spent_on_the_outline_is_not_counted(world, monkeypatch):
    waited = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(waited))
    monkeypatch.setattr("assistant.core.budget.time", clock)

    async def approve(request):
        waited.append(2 * world.services.settings.report_seconds)
        return Approval(True)

    world.restart(session={"approve": approve})
    world.model.say(outline(), OPENED, BORN)
    answer = await world.ask(ASKED, strategy="report")
    assert waited and answer.status == "complete" and "Kendal" in answer.answer
