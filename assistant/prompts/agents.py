"""What the strategies say. They all show one worked example, each in its own notation."""

from assistant.models.prompt import as_json

QUESTION = "Question: Where was the builder of the Petrel born?"
# Thought, query and what it finds.
STEPS = [
    ("I need the builder's name.", "Who built the Petrel?", "The Petrel was built by Anna Holm."),
    ("Now I need Anna Holm's birthplace.", "Where was Anna Holm born?", "Anna Holm was born in Visby."),
]
LAST_THOUGHT = "I have both facts."
ANSWER = "Anna Holm, who built the Petrel, was born in Visby."

TOOLS = "Answer with these tools, one call at a time:\n{tools}\n- final_answer(answer): when you know it."
# Some templates, llama3.1's among them, list the tools only while the user spoke last.
TOOLS_AGAIN = "You can call these tools, also after a tool's result:\n{tools}"
FILE = 'The file "{name}" is in the working folder.'
TRIED = "{call} was tried. Make a different call."

CODE = (
    "Answer by writing Python, one short step at a time. These functions exist:\n{tools}\n"
    "- final_answer(text): when you know it."
)
NEW_CODE = "Reply with new Python code, or call final_answer."

PLAN = (
    "Plan the fewest steps that answer the question, one fact a step. #1 stands for the answer of step 1. "
    "Tools:\n{tools}"
)
PLANS = {
    QUESTION: ["Who built the Petrel?", "Where was #1 born?"],
    "Question: Which is longer, the Petrel or the Tern?": [
        "How long is the Petrel?",
        "How long is the Tern?",
    ],
}
REPLAN = "{done}\n{failure}\nPlan only what remains, in another way."
NEXT_STEP = "Next step: {task} Use the names found so far."

JUDGE = f"""\
Judge whether the notes answer the question: "yes", "partly" if one more fact must be looked up, or "no".
{QUESTION}
Notes: {STEPS[0][2]}
{as_json({"reason": "Her birthplace is missing.", "answered": "partly"})}
{QUESTION}
Notes: {STEPS[0][2]} {STEPS[1][2]}
{as_json({"reason": "She was born in Visby.", "answered": "yes"})}
"""

NAME_A_FUNCTION = "Name a function for: "
NAMED_FUNCTIONS = [
    (f"{NAME_A_FUNCTION}Is it raining in Oslo?", as_json({"function": "get_current_weather"})),
    (f"{NAME_A_FUNCTION}Tell Ana that I am late", as_json({"function": "send_message"})),
]
CALL = "Functions:\n{tools}\n\nCall the function that does exactly this: {request}"
CORRECT_THE_CALL = "{error}\nCorrect the call."
