"""A capable model is asked about what code could not confirm, and is held to its quotes and sums."""

import pytest

from assistant.core.answers import NONE_CONFIRMED
from tests.fakes import Say, schema_of

pytestmark = pytest.mark.usefixtures("encoders")

FARES = "Adults pay £7.40 on the Holm ferry. A bicycle is £2.15 extra. Nothing sails on the Sabbath."
MANUAL = (
    "<dl><dt>-r</dt><dd>Go into every folder below.</dd><dt>-n</dt><dd>Only show what would go.</dd></dl>"
)


@pytest.fixture
async def capable(world):
    world.model.capable = True
    world.restart(capable=True)
    world.site.article("/ferry", "Holm ferry", FARES)
    return world


def opine(world, verdict, quotes=(), sums=(), answered=True):
    judgement = {"n": 1, "why": "my reason", "quotes": [*quotes], "sums": [*sums], "verdict": verdict}
    world.model.opinion = {"statements": [judgement], "answered": answered}


async def ask(world, said, question="Holm ferry for 3 adults with bicycles?"):
    world.model.route("web")
    world.model.say(said)
    return await world.ask(question)


async def test_a_conclusion_is_supported_by_its_quotes_and_its_sum_in_one_call(capable):
    opine(
        capable,
        "right",
        ["adults pay £7.40 on the Holm ferry", "A bicycle is £2.15 extra."],
        ["3 * (7.40 + 2.15)"],
    )
    answer = await ask(capable, "Altogether you will need £28.65.")
    assert (answer.answer, answer.grounded) == ("Altogether you will need £28.65 [1][2].", True)
    assert answer.claims[0].quote.startswith("3 * (7.40 + 2.15) = 28.65\nAdults pay £7.40")
    assert [schema_of(request) for request in capable.model.requests].count("SecondOpinion") == 1


@pytest.mark.parametrize(
    ("said", "verdict", "quotes", "sums"),
    [
        ("Dogs travel free.", "right", [], []),
        ("Dogs travel free.", "right", ["Dogs travel free on the ferry."], []),
        ("Dogs travel free.", "right", ["Nothing sails on the Sabbath."], []),
        ("Dogs travel free.", "right", ["Adults pay £7.40 on the Holm ferry.", "Dogs go free."], []),
        ("Dogs travel free.", "right", [], ["3 * 7.40"]),
        ("The ferry is run by Ivor Crane.", "right", ["Adults pay £7.40 on the Holm ferry."], []),
        ("You will need £31.65.", "right", ["A bicycle is £2.15 extra."], ["3 * (7.40 + 2.15) = 31.65"]),
        ("You will need £31.65.", "right", ["A bicycle is £2.15 extra."], ["3 * (8.40 + 2.15)"]),
        ("You will need £31.65.", "right", [], ["31.65"]),
        ("You will need £31.65.", "no claim", [], []),
    ],
)
async def test_a_model_cannot_talk_its_way_to_a_tick(capable, said, verdict, quotes, sums):
    opine(capable, verdict, quotes, sums)
    answer = await ask(capable, said)
    assert answer.answer.startswith(NONE_CONFIRMED) and said[:-1] in answer.answer and not answer.grounded


async def test_a_true_answer_to_another_question_is_not_grounded(capable):
    capable.model.opinion["answered"] = False
    answer = await ask(capable, "Adults pay £7.40 on the Holm ferry.")
    assert answer.claims[0].supported and not answer.grounded and "may not answer" in answer.notices[-1]


async def test_the_answer_stands_if_there_is_no_second_opinion(capable):
    capable.model.opinion = Say("out of memory", status=400)
    answer = await ask(capable, "Adults pay £7.40 on the Holm ferry.")
    assert answer.claims[0].supported and any("no second opinion" in notice for notice in answer.notices)


@pytest.mark.parametrize(
    ("option", "opinion", "verdict"),
    [
        ("-r", "right", "supported"),
        ("-r", "unknown", "documented"),
        ("-n", "wrong", "unsupported"),
        ("--deep", "right", "unsupported"),
    ],
)
async def test_a_command_s_manual_is_fetched_and_only_the_opinion_ticks_it(capable, option, opinion, verdict):
    capable.site.article("/sweep", "sweep(1)", f"This is the manual of sweep.</p>{MANUAL}<p>")
    opine(capable, opinion)
    answer = await ask(capable, f"Run:\n```sh\nsweep {option} tickets\n```", "Delete my Holm ferry tickets")
    assert [claim.verdict for claim in answer.claims] == [verdict]
    assert answer.grounded == (verdict == "supported")
    assert not any("tickets" in query for query in answer.sent[1:])


async def test_a_manual_is_fetched_for_a_small_model_too(world):
    world.site.article("/ferry", "Holm ferry", FARES)
    world.site.article("/sweep", "sweep(1)", f"This is the manual of sweep.</p>{MANUAL}<p>")
    answer = await ask(world, "Run:\n```sh\nsweep -r tickets\n```", "Delete my Holm ferry tickets")
    assert [claim.verdict for claim in answer.claims] == ["documented"]
