"""The worked example that every strategy shows the model, each in its own notation."""

_SHIP, _BUILDER, _TOWN = "Petrel", "Anna Holm", "Visby"

QUESTION = f"Question: Where was the builder of the {_SHIP} born?"
# Thought, query and what it finds.
STEPS = [
    ("I need the builder's name.", f"{_SHIP} builder", f"The {_SHIP} was built by {_BUILDER}."),
    (f"Now I need {_BUILDER}'s birthplace.", f"{_BUILDER} born", f"{_BUILDER} was born in {_TOWN}."),
]
# Each question with its plan, in which "#1" is the answer of the first step.
PLANS = {
    QUESTION: [f"Who built the {_SHIP}?", "Where was #1 born?"],
    f"Question: Which is longer, the {_SHIP} or the Tern?": [
        f"How long is the {_SHIP}?",
        "How long is the Tern?",
    ],
    "Question: When was the cathedral built in the town where the author of Salt Road died?": [
        "Who wrote Salt Road?",
        "In which town did #1 die?",
        "When was the cathedral of #2 built?",
    ],
}
ANSWER = f"{_BUILDER}, who built the {_SHIP}, was born in {_TOWN}."
