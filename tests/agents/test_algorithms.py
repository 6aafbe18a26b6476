import asyncio
import itertools

import pytest

from assistant import Evaluator, Tool
from assistant.core.approval import Approval
from assistant.core.documents import Document
from assistant.core.events import NodeScored, Planned, PlanStep
from tests.fakes import Say, grant, schema_of

DESIGNED, BORN = "Edith Marlow designed the Tarn Bridge.", "Edith Marlow was born in Kendal."


def action(tool, **arguments):
    return {"thought": "", "action": {"tool": tool, "arguments": arguments}}


class Maze(Evaluator):
    """Left looks better, and only right then right gets out."""

    def evaluate(self, trajectory):
        path = "".join(step.output for step in trajectory.steps)
        return {"L": 0.6, "R": 0.4, "RR": 1.0}.get(path, 0.1), path


@pytest.mark.parametrize(("strategy", "solved"), [("greedy", False), ("astar", True), ("mcts", True)])
async def test_a_misleading_first_branch(world, strategy, solved):
    walked = []

    def go(way: str, depth: int) -> str:
        walked.append((way, depth))
        return way

    def respond(request):
        if not schema_of(request):
            return "Done."
        depth = sum('"tool":"go"' in message["content"] for message in request["messages"])
        return action(
            "go", way="R" if "was tried" in request["messages"][-1]["content"] else "L", depth=depth
        )

    world.model.respond = respond
    world.restart(tree_depth=2, session={"strategy": strategy, "tools": [Tool(go)], "evaluator": Maze()})
    answer = await world.ask("Find the way out")
    assert (answer.is_solution, answer.score) == (solved, 1.0 if solved else 0.6)
    assert [step.output for step in answer.trajectory.steps] == (["R", "R"] if solved else ["L"])
    assert len(walked) == len(set(walked))
    assert len(world.seen(NodeScored)) == (6 if solved else 4)


async def test_the_calls_of_one_step_run_at_once_and_keep_their_order(world):
    second_started = asyncio.Event()

    async def echo(word: str) -> str:
        if word == "first":
            await second_started.wait()
        second_started.set()
        return word

    world.restart(session={"tools": [Tool(echo, timeout=20)]})
    world.model.default_step = None
    world.model.say(Say(calls=[("echo", {"word": "first"}), ("echo", {"word": "second"})]), "Both.")
    answer = await world.ask("Echo both")
    assert [step.observation for step in answer.trajectory.steps] == ["first", "second"]
    roles = [message["role"] for message in answer.trajectory.to_messages()]
    assert roles == ["user", "assistant", "tool", "assistant", "tool", "assistant"]


async def test_mistakes_come_back_as_observations(world):
    async def slow(seconds: int) -> None:
        await asyncio.sleep(seconds)

    def broken() -> None:
        raise KeyError("oops")

    world.restart(session={"tools": [Tool(slow, timeout=0.01), Tool(broken)]})
    calls = [
        ("missing", {}),
        ("slow", {"seconds": "soon"}),
        ("slow", "{not json"),
        ("slow", {"seconds": 60}),
        ("broken", {}),
    ]
    world.model.say(Say(calls=calls), "It failed.")
    await world.ask("Try everything")
    seen = [message["content"] for message in world.model.requests[-1]["messages"][-5:]]
    expected = ["no tool missing", "Bad arguments (seconds", "Bad arguments", "no result in", "KeyError"]
    assert all(part in text for part, text in zip(expected, seen, strict=True))


async def test_a_tool_can_end_the_run_and_keep_its_raw_output(world):
    def total() -> dict:
        return {"total": 7}

    world.restart(
        session={"tools": [Tool(total, ends_run=True, format_output=lambda out: f"Total: {out['total']}")]}
    )
    world.model.default_step = None
    world.model.say(Say(calls=[("total", {})]))
    answer = await world.ask("Add it up")
    assert (answer.answer, answer.trajectory.steps[0].output) == ("Total: 7", {"total": 7})


async def test_only_known_addresses_can_be_read(world):
    page = '<html><body><article><p>The index of bridges. <a href="/marlow">Marlow</a></p></article></body></html>'
    index = world.site.serve("/index", page)
    urls = [f"{world.designer}?secret=1", world.designer, index, f"{world.designer}#life"]
    world.model.say(*(action("read_page", url=url) for url in urls), action("final_answer", answer="Kendal."))
    answer = await world.ask(f"Where was Marlow born? Start at {index}", strategy="react")
    assert [step.ok for step in answer.trajectory.steps] == [False, False, True, True]
    assert [request.target for request in world.site.requests] == ["/index", "/marlow"]


async def test_words_from_a_document_cannot_be_searched_for(world):
    world.services.library.keep(
        Document("file:///a.md", "Lease", "The landlord is Quentin Ashby."), "document"
    )
    steps = [action("search_library", query="landlord"), action("web_search", query="Quentin Ashby")]
    world.model.say(*steps, action("final_answer", answer="The landlord is Quentin Ashby."))
    answer = await world.ask("Who is the landlord?", strategy="react")
    assert (answer.grounded, world.site.queries) == (True, [])


async def test_an_edited_plan_is_followed_and_steps_see_earlier_results(world):
    async def edit(request):
        return Approval(True, edited="1. web_search: Tarn Bridge\nWhere was that person born?")

    world.model.parameters = 8_000_000_000
    world.restart(session={"strategy": "plan", "approve": edit})
    plan = {"steps": [{"task": "Something else", "tool": "calculator"}]}
    world.model.say(plan, action("web_search", query="Marlow born"), BORN)
    answer = await world.ask("Where was the designer of the Tarn Bridge born?")
    assert (answer.claims[0].supported, world.site.queries) == (True, ["Tarn Bridge", "Marlow born"])
    assert "designed by Edith Marlow" in str(world.model.requests[-2]["messages"])


async def test_deep_ends_when_nothing_is_missing(world, encoders):
    world.model.say({"known": "Edith Marlow", "search": ""}, DESIGNED)
    answer = await world.ask("Who designed the Tarn Bridge?", deep=True)
    assert (answer.grounded, len(world.site.queries)) == (True, 1)


async def test_deep_follows_the_caller_s_evaluator(world):
    class Content(Evaluator):
        def evaluate(self, trajectory):
            return 0.9, "Enough."

    world.restart(session={"evaluator": Content()})
    world.model.say(action("web_search", query="Tarn Bridge"), DESIGNED)
    assert (await world.ask("Who designed the Tarn Bridge?", deep=True)).score == 0.9


async def test_failure_causes_two_replans_that_keep_finished_work(world, encoders):
    numbers = itertools.count()

    def respond(request):
        if schema_of(request) == "Plan":
            tasks = ["Tarn Bridge", f"zzz{next(numbers)}"]
            return {
                "steps": [
                    {"task": task, "tool": "web_search" if " " in task else "calculator"} for task in tasks
                ]
            }
        return action("calculator", expression="1 / 0") if schema_of(request) else "It opened in 1932."

    world.model.respond = respond
    world.restart(session={"strategy": "plan", "approve": grant})
    answer = await world.ask("When did the Tarn Bridge open?")
    assert (len(world.seen(Planned)), answer.status, answer.answer) == (
        3,
        "limited",
        "It opened in 1932 [1].",
    )
    assert [step.state for step in world.seen(PlanStep) if step.state != "started"] == ["done"] + [
        "failed"
    ] * 3
