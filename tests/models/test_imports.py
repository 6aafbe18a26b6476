import subprocess
import sys

PROGRAM = """
import sys
from assistant.models.imports import import_clients

import_clients()
assert "openai.types.responses.response" not in sys.modules, "the catalogue was loaded"
import openai
from openai.types import Batch

assert openai.types.responses.Response and openai.types.graders.MultiGrader and openai.OpenAI(api_key="x").responses
"""


def test_openai_s_unused_types_load_only_when_a_program_of_the_user_s_asks_for_them():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
