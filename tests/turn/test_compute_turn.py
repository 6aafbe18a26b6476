import pytest

from assistant.compute.working import Working, as_expression
from assistant.core.approval import Approval
from tests.fakes import grant, steps_of


async def test_a_bare_sum_needs_no_model(world):
    answer = await world.ask("17% of 2,340")
    assert (answer.route, answer.usage.model_calls) == ("compute", 0)
    assert answer.answer.endswith("= **397.8**")


def working(*calculations):
    return {"calculations": [{"expression": sum_, "result": result} for sum_, result in calculations]}


async def test_the_number_in_the_answer_is_the_computed_one(world):
    world.model.route("sum")
    world.model.say("About 700,000 jars.", working(("1234 * 567", "700000")))
    answer = await world.ask("There are 1234 crates of 567 jars. How many jars?")
    assert answer.answer == "`1234 * 567` = **699678**"


@pytest.mark.parametrize(
    ("calculations", "expression"),
    [
        ([("9 - 4", "5"), ("5 * 2", "10")], "(9 - 4) * 2"),
        ([("900 * 4", "3,500 pens"), ("3500 - 35 = 3465", "3465")], "(900 * 4) - 35"),
        ([("9 / 4", "2.25"), ("2.25 + 2", "4.25")], "(9 / 4) + 2"),
        ([("4 - 9", "-5"), ("-5 * 2", "-10")], "-abs(4 - 9) * 2"),
        ([("9 - 4", "5"), ("4", "4")], "9 - 4"),
        ([("13 - 4", "9"), ("9 * 2", "18")], "9 * 2"),
        ([("4 + 16", "20"), ('"2024-01-20" + 20', "")], '"2024-01-20" + (4 + 16)'),
        ([("7 + 7 + 7 + 7", "7")] * 6, ""),
    ],
)
def test_a_result_stands_for_its_calculation_unless_the_problem_gave_it(calculations, expression):
    assert as_expression(Working(**working(*calculations)).calculations, "9 pens, 4 boxes") == expression


async def test_without_a_sandbox_code_is_not_run(world):
    world.model.route("python")
    finished = await world.turn("Plot the first 10 primes", mode="compute")
    assert "python" not in steps_of(world.model.requests[0])
    assert "python" not in [step["tool"] for step in finished.answer.steps]


async def test_failing_code_is_corrected_and_its_output_is_the_answer(world, bubblewrap, tmp_path):
    (sales := tmp_path / "sales.csv").write_text("month,amount\nJan,10\nFeb,32\n")
    asked = []

    async def once(request):
        asked.append(request.text)
        return Approval(True, always=True)

    world.restart(sandbox="bubblewrap", session={"approve": once})
    program = "import csv\nprint(sum(int(row['amount']) for row in csv.DictReader(open('sales.csv'))))"
    world.model.say("```python\nprint(nothing)\n```", f"```python\n{program}\n```")
    world.model.route("python")
    answer = await world.ask("Sum up the amount column", files=[sales])
    assert answer.answer.startswith("```text\n42\n```")
    assert "NameError" in world.model.last_prompt
    assert asked == ["print(nothing)"]


async def test_attachments_with_one_name_all_reach_the_code(world, bubblewrap, tmp_path):
    files = [tmp_path / name for name in ("2025/rent.txt", "2026/rent.txt", "2026/fees.txt")]
    for file, amount in zip(files, ("810", "865", "40"), strict=True):
        file.parent.mkdir(exist_ok=True)
        file.write_text(amount)
    names = ["2025/rent.txt", "2026/rent.txt", "fees.txt"]
    world.restart(sandbox="bubblewrap", session={"approve": grant})
    world.model.say(f"print(*(open(name).read() for name in {names}))")
    world.model.route("python")
    answer = await world.ask("List the amounts", files=[*files, tmp_path / "2026/../2025/rent.txt"])
    assert answer.answer.startswith("```text\n810 865 40\n```") and "Saved" not in answer.answer
    assert all(f'The file "{name}"' in world.model.last_prompt for name in names)


async def test_code_is_tried_three_times_at_most(world, bubblewrap):
    world.restart(sandbox="bubblewrap", session={"approve": grant})
    world.model.say("1 / 0", "2 / 0", "3 / 0")
    world.model.route("python")
    finished = await world.turn("Use Python for this", mode="compute")
    assert ("ZeroDivisionError" in finished.error.message, finished.answer.usage.model_calls) == (True, 4)


async def test_with_nobody_to_ask_code_is_shown_and_refused(world, bubblewrap):
    world.restart(sandbox="bubblewrap")
    world.model.say("print(6 * 7)")
    world.model.route("python")
    answer = await world.ask("Use Python for this", mode="compute")
    assert answer.status == "declined"
    assert "print(6 * 7)" in answer.answer
    assert "42" not in answer.answer


async def test_the_numbers_that_the_model_wrote_are_not_changed(world):
    world.model.route("sum")
    world.model.say("10240 / 1024 = 10", working(("10240 / 1024", "10")))
    assert (await world.ask("How many kilobytes are 10240 bytes?")).answer == "`10240 / 1024` = **10**"


async def test_a_calculation_with_an_unknown_is_asked_for_again(world):
    world.model.say("x + 40 = 90, so x is 50.", working(("x + 40", "90")), working(("90 - 40", "50")))
    answer = await world.ask("Al has 40 figs and wants 90. How many more?", mode="compute")
    assert answer.answer == "`90 - 40` = **50**"
