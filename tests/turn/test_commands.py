import pytest

from assistant.core.answers import Source
from assistant.write.commands import with_missing_commands

LEAD_IN, BLOCK = "To create a kiln, run the tool with a folder:", "```\nkiln --new pots\n```"
MANUAL = Source(1, "http://1.test", "Kilns", f"Kilns are hot. {LEAD_IN}\n\n{BLOCK}\n\nThen fire it.")


def test_a_step_without_its_command_gets_the_source_s():
    steps = "1. Create a kiln in a folder.\n2. Fire it."
    assert with_missing_commands(steps, [MANUAL]) == f"{steps}\n\n{LEAD_IN}\n\n{BLOCK}"


@pytest.mark.parametrize("steps", ["1. Create a kiln with `kiln --new pots`.", "1. Glaze the vase."])
def test_nothing_is_added_to_other_steps(steps):
    assert with_missing_commands(steps, [MANUAL]) == steps
