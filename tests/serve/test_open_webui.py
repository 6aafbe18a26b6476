import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.answers import NONE_CONFIRMED
from assistant.serve.requests import read_request
from tests.serve.test_http import body, reply, served

QUESTION, FACT = "When does the lease end?", "The lease ends on 30 June 2031."


def prompt(*sources):
    tags = "\n".join(
        f'<source id="{n}" name="{name}">{text}</source>' for n, (name, text) in enumerate(sources, 1)
    )
    return f'### Task:\nAnswer from the context, citing as for <source id="1">.\n\n<context>\n{tags}\n</context>\n'


PROMPT = prompt(("menu.txt", "Soup is served at noon."), ("lease 2.pdf", f"# Term\n\n{FACT}"))


@pytest.mark.parametrize(
    "messages",
    [
        [("user", f"{PROMPT}\n{QUESTION}")],
        [("user", f"{PROMPT}\n<user_query>\n{QUESTION}\n</user_query>\n")],
        [("user", f"{PROMPT}\n<user_query>\n{QUESTION}\n</user_query>\n\n{QUESTION}")],
        [("system", f"Be kind.\n{PROMPT}"), ("user", QUESTION)],
    ],
)
def test_the_question_is_parted_from_the_files(messages):
    sent = [{"role": role, "content": text} for role, text in messages]
    asked = read_request(json.dumps({"model": "assistant", "messages": sent}).encode())
    assert (asked.text, asked.is_task) == (QUESTION, False)
    assert [file.name for file in asked.files] == ["menu.txt", "lease 2.pdf"]


def test_a_task_that_quotes_such_a_prompt_stays_a_task():
    task = f"### Task:\nGenerate a title.\n<chat_history>{PROMPT}</chat_history>"
    assert read_request(json.dumps(body(task)).encode()).is_task


@given(
    st.lists(st.sampled_from(["</source>", "</context>", "<context>", "<source>", "<user_query>", "\n", "x"]))
)
def test_no_text_in_a_file_becomes_the_question(pieces):
    message = prompt(("a.txt", "".join(pieces))) + QUESTION
    assert read_request(json.dumps(body(message)).encode()).text == QUESTION


async def test_the_answer_is_checked_against_the_files_and_names_its_own(world):
    world.model.default_step = "my_files"
    async with served(world) as client:
        world.model.respond = lambda request: FACT
        right = (await reply(client, PROMPT + QUESTION)).content
        world.model.respond = lambda request: "The lease ends on 30 June 2044."
        wrong = (await reply(client, PROMPT + QUESTION)).content
    assert right.startswith("The lease ends on 30 June 2031 [1].")
    assert "[lease 2.pdf](file:lease%202.pdf)" in right and "menu.txt" not in right
    assert wrong.startswith(NONE_CONFIRMED)
    assert not world.site.requests
