"""What the strategies say. They all show one worked example, each in its own notation."""

QUESTION = "Question: Where was the builder of the Petrel born?"
# Thought, query and what it finds.
STEPS = [
    ("I need the builder's name.", "Who built the Petrel?", "The Petrel was built by Anna Holm."),
    ("Now I need Anna Holm's birthplace.", "Where was Anna Holm born?", "Anna Holm was born in Visby."),
]
LAST_THOUGHT = "I have both facts."
ANSWER = "Anna Holm, who built the Petrel, was born in Visby."

TOOLS = "Answer with these tools, one call at a time:\n{tools}\n- final_answer(answer): when you know it."
FILE = 'The file "{name}" is attached.'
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
