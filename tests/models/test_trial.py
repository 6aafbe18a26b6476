import pytest

from assistant.core.events import ignore
from assistant.models.policy import Policy
from assistant.models.profile import Profile
from tests.fakes import PASSING_TRIAL, Say


async def is_capable(world):
    return Policy.of((await world.services.model(ignore)).profile).capable


def reply_at(world, step, reply):
    replies = [*PASSING_TRIAL[:step], reply, *PASSING_TRIAL[step + 1 :]]
    world.model.trial_reply = lambda request: replies[(len(request["messages"]) - 2) // 2]


@pytest.mark.parametrize(("billions", "passes", "calls"), [(1, True, 3), (70, False, 1)])
async def test_the_trial_decides_once_for_every_home(world, tmp_path, billions, passes, calls):
    world.model.parameters, world.model.capable = billions * 10**9, passes
    model = await world.services.model(ignore)
    assert (Policy.of(model.profile).capable, model.budget.usage.model_calls) == (passes, 0)
    world.restart(home=tmp_path / "another")
    assert await is_capable(world) == passes
    assert len(world.model.trial_requests) == calls


@pytest.mark.parametrize(
    ("step", "reply", "passes"),
    [
        (0, Say(calls=[("flight_status", {"flight": "KX42"})]), False),
        (0, Say(calls=[*PASSING_TRIAL[0].calls, ("baggage_fee", {"flight": "KX42", "excess_kg": 4})]), False),
        (0, Say(calls=[("find_booking", "{KX42")]), False),
        (1, Say(calls=[("baggage_fee", {"flight": "NV310", "excess_kg": 4})]), False),
        (1, Say(calls=[("baggage_fee", {"flight": "NV587", "excess_kg": 27})]), False),
        (1, Say("One moment.", calls=[("baggage_fee", {"flight": "NV587", "excess_kg": "7"})]), True),
        (2, Say("It is 91 euros.", calls=PASSING_TRIAL[1].calls), False),
        (2, Say("It is free."), False),
    ],
)
async def test_each_step_is_judged(world, step, reply, passes):
    reply_at(world, step, reply)
    assert await is_capable(world) == passes


@pytest.mark.parametrize("failure", [Say("out of memory", status=500), Say("It will", finish=None)])
async def test_a_failure_of_the_server_is_no_result(world, failure):
    reply_at(world, 2, failure)
    assert not await is_capable(world)
    reply_at(world, 2, PASSING_TRIAL[2])
    assert await is_capable(world)


@pytest.mark.parametrize("chosen", [True, False])
async def test_the_setting_stands_in_for_the_trial(world, chosen):
    world.model.capable = not chosen
    world.restart(capable=chosen)
    assert (await is_capable(world), world.model.trial_requests) == (chosen, [])


def test_evidence_grows_with_speed_and_skill_within_the_window():
    def evidence(window=16384, **profile):
        return Policy.of(Profile("any", window, **profile)).evidence()

    assert evidence(reading_speed=40) < evidence(reading_speed=120) < 3000
    assert min(evidence(reading_speed=900), evidence(reading_speed=40, capable=True)) >= 9000
    assert evidence(4096, reading_speed=900, capable=True) < 2 * 4096
