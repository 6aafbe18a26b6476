import random

import pytest

from assistant.core.answers import Source
from assistant.core.approval import Approval
from assistant.core.events import Checked, Delta, Planned, Progress
from assistant.models.preamble import NOT_FOUND
from assistant.verify.findings import Findings
from assistant.verify.verifier import Verifier
from assistant.write.outline import Outline, Section
from tests.fakes import Say, schema_of

ASKED = "Write a report on the Tarn Bridge"
OPENED, BORN = "The Tarn Bridge opened in 1932.", "Edith Marlow was born in Kendal."
TWO = {"Opening": "when the Tarn Bridge opened", "Designer": "Edith Marlow born"}


def outline(sections=TWO, **more):
    listed = [{"heading": heading, "query": query} for heading, query in sections.items()]
    usual = {"language": "en", "title": "Tarn Bridge", "compares": [], "asks_for": []}
    return usual | {"sections": listed} | more


async def test_a_report_has_only_confirmed_sentences_each_once_and_its_summary_first(world):
    world.model.route("write", kind="report")
    world.model.say(outline(), f"## Opening\n{OPENED} It cost 9 million pounds.", f"{OPENED} {BORN}", BORN)
    answer = await world.ask(ASKED)
    assert answer.answer.split("\n\n") == [
        *("# Tarn Bridge", "Edith Marlow was born in Kendal [2]."),
        *("## Opening", "The Tarn Bridge opened in 1932 [1]."),
        *("## Designer", "Edith Marlow was born in Kendal [2]."),
    ]
    assert [(s.n, s.url) for s in answer.sources] == [(1, world.bridge), (2, world.designer)]
    assert answer.grounded
    assert any(notice.startswith("Left out") for notice in answer.notices)
    assert [delta.text.count("## ") for delta in world.seen(Delta)] == [1, 1]
    assert "Section 2 of 2: Writing" in [progress.text for progress in world.seen(Progress)]


async def test_a_sentence_that_merges_two_earlier_ones_is_a_repeat_and_a_summary_is_a_paragraph(world):
    merged = "The Tarn Bridge, designed by Edith Marlow, opened in 1932."
    first = f"{OPENED} The Tarn Bridge was designed by Edith Marlow."
    sections = {"Opening": TWO["Opening"], "Designer": "Tarn Bridge designer Edith Marlow born opened"}
    world.model.say(outline(sections), first, f"{merged} {BORN}", f"1. {OPENED}\n2. {BORN}")
    answer = await world.ask(ASKED, strategy="report")
    assert answer.answer.endswith("## Designer\n\nEdith Marlow was born in Kendal [2].")
    assert "\n\nThe Tarn Bridge opened in 1932 [1]. Edith Marlow was born in Kendal [2].\n\n" in answer.answer


async def test_a_section_that_fails_the_check_quotes_its_best_passage(world, encoders):
    world.model.say(outline(), OPENED, "She had 4 brothers.", OPENED)
    answer = await world.ask(ASKED, strategy="report")
    assert "brothers" not in answer.answer
    assert answer.answer.partition("## Designer\n\n")[2].startswith("> ")
    assert ("Kendal" in answer.answer, answer.answer.endswith("[2]"), answer.grounded) == (True, True, True)


async def test_a_sentence_that_fails_gives_way_to_the_one_that_it_retold(world):
    world.model.say(outline(), OPENED, "Edith Marlow was born in Kendal in 1871.", OPENED)
    answer = await world.ask(ASKED, strategy="report")
    assert answer.answer.partition("## Designer\n\n")[2].startswith(f"“{BORN}” [2]")
    assert ("1871" in answer.answer, answer.grounded) == (False, True)


@pytest.mark.parametrize(("named", "planned"), [(1, 6), (2, 3)])
async def test_a_request_that_names_its_parts_gets_no_others(world, named, planned):
    sections = TWO | {part: f"Tarn Bridge {part}" for part in ("Summary", "Tolls", "Example", "Outlook")}
    world.model.say(outline(sections, asks_for=[*sections][:named]), *[OPENED] * 7)
    await world.ask(f"{ASKED}: its opening, and its designer and tolls", strategy="report")
    assert [len(plan.steps) for plan in world.seen(Planned)] == [planned]


async def test_five_sections_take_nine_calls_and_what_was_not_found_is_listed(world):
    sections = TWO | {f"Part {n}": f"Tarn Bridge tolls {n}" for n in range(3)}
    world.restart(max_model_calls=3)
    world.model.say(outline(sections), OPENED, BORN, NOT_FOUND, NOT_FOUND, NOT_FOUND, OPENED)
    answer = await world.ask(ASKED, strategy="report")
    assert answer.usage.model_calls <= 9
    assert answer.answer.partition("## What could not be found")[2].count("- Part") == 3
    assert (answer.status, answer.grounded) == ("complete", False)


async def test_things_that_are_compared_get_a_table(world):
    world.site.article(
        "/fell", "Fell Bridge", "The Fell Bridge opened in 1961. The Fell Bridge is 88 metres long."
    )
    table = "| | Tarn Bridge | Fell Bridge |\n|---|---|---|\n| Opened | 1932 | 1961 |\n| Cost | 7 | 9 |"
    world.model.say(outline(compares=["Tarn Bridge", "Fell Bridge"]), table, NOT_FOUND, BORN, BORN)
    answer = await world.ask(ASKED, strategy="report")
    assert "|---|---|---|\n| Opened | 1932 | 1961 [1][2] |\n\n" in answer.answer


async def test_sources_that_disagree_are_both_quoted(world, encoders):
    world.site.article("/other", "Tarn Bridge history", "The Tarn Bridge opened in 1936.")
    world.model.say(outline(), OPENED, BORN, BORN)
    disputed = (await world.ask(ASKED, strategy="report")).answer.partition("sources disagree")[2]
    assert "1932" in disputed
    assert "1936" in disputed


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


async def test_a_length_that_was_asked_for_sets_each_section_s(world):
    limits = []
    for length in ("200 words", "1000 words"):
        world.model.length = length
        world.model.say(outline(), OPENED, BORN, BORN)
        await world.ask(f"{ASKED}, in {length}", strategy="report")
        limits.append([r["max_tokens"] for r in world.model.requests if not schema_of(r)][-3])
    assert limits[1] > 4 * limits[0]


async def test_a_follow_up_draws_on_pages_that_the_engine_does_not_return(world):
    world.model.say(outline(), OPENED, BORN, BORN, "Edith Marlow studied engineering in Leeds.")
    await world.ask(ASKED, strategy="report")
    world.site.index("/marlow", "Nothing alike")
    answer = await world.ask("Where did the Tarn Bridge's designer study engineering?")
    assert [source.url for source in answer.sources] == [world.designer]


async def test_a_summary_sentence_that_fails_gives_way_to_the_point_that_it_retold(world):
    world.model.say(outline(), OPENED, BORN, f"The Tarn Bridge opened in 1832. {BORN}")
    summary = (await world.ask(ASKED, strategy="report")).answer.split("\n\n")[1]
    assert summary == "The Tarn Bridge opened in 1932 [1]. Edith Marlow was born in Kendal [2]."


async def test_a_lone_sentence_after_a_section_s_paragraph_is_dropped(world):
    designed = "The Tarn Bridge was designed by Edith Marlow."
    world.model.say(
        outline({"Opening": "Tarn Bridge opened Edith Marlow born"}), f"{OPENED} {designed}\n\n{BORN}"
    )
    answer = await world.ask(ASKED, strategy="report")
    assert "Marlow [1]." in answer.answer
    assert "Kendal [" not in answer.answer


async def test_a_summary_may_not_give_one_event_the_date_of_another(world):
    both = "The Fell Bridge replaced the ferry, which sank in 1961."
    world.site.article("/fell", "Fell Bridge", both)
    moved = "The Fell Bridge replaced the ferry in 1961."
    world.model.say(outline({"Ferry": "Fell Bridge ferry", "Designer": TWO["Designer"]}), both, BORN, moved)
    assert (await world.ask(ASKED, strategy="report")).answer.split("\n\n")[1] == f"{both[:-1]} [1]."


async def test_a_sentence_whose_opening_was_lost_is_given_in_the_source_s_words(world):
    world.model.say(outline(), OPENED, "Storks nest on 4 towers. She was born in Kendal.", OPENED)
    answer = await world.ask(ASKED, strategy="report")
    assert answer.answer.partition("## Designer\n\n")[2].startswith(f"“{BORN}” [2]")


async def test_headings_do_not_all_end_with_the_report_s_subject(world):
    headings = ("Opening of the old Tarn Bridge", "Who designed the old Tarn Bridge")
    world.model.say(outline(dict(zip(headings, TWO.values(), strict=True))), OPENED, BORN, BORN)
    await world.ask(ASKED, strategy="report")
    assert [plan.steps for plan in world.seen(Planned)] == [("Opening", "Who designed")]


async def test_a_query_that_only_repeats_the_title_gains_its_heading(world):
    async def refuse(request):
        shown.append(request.text)
        return Approval(False)

    shown = []
    world.restart(session={"approve": refuse})
    world.model.say(outline(TWO | {"Tolls": "tarn bridge"}))
    await world.ask(ASKED, strategy="report")
    assert shown[0].endswith("Designer: Edith Marlow born\nTolls: tarn bridge Tolls")


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('"The old deck will hold another century," the engineer said.', True),
        ('"The old deck will hold another century."', False),
        ("“The old deck will hold another century. Nobody doubts its steel ribs or stone piers.", False),
    ],
)
def test_speech_is_quoted_only_with_its_speaker(text, quoted):
    findings = Findings(Verifier(), None, "en")
    quotations = findings.quotations([Source(1, "http://1.test", "Deck", text)], 50, lambda _: [True] * 9)
    assert quotations == [f"> {text} [1]"] * quoted


def test_words_that_every_heading_has_are_not_a_section_s_own():
    sections = [Section(f"{part} of the bridge", "") for part in ("Cost", "Age")]
    assert Outline("", sections).own_words(sections[0]) == "Cost"
    assert Outline("", sections[:1]).own_words(sections[0]) == "Cost of the bridge"


def test_an_outline_reads_back_as_it_was_shown():
    pick = random.Random(2)
    for _ in range(200):
        texts = ["x" + "".join(pick.choices(["a", ": b", " - c", "1.", "#", "é"], k=4)) for _ in range(5)]
        shown = Outline(texts[0], [Section(*texts[1:3]), Section(*texts[3:], sides=("a", "b"))])
        assert shown.edited(str(shown)) == shown or str(shown.sections[0]) == str(shown.sections[1])
