"""Whether a question needs a table of all the user's documents, or only a search among them.

Among all its steps, a small model picks the table for most questions about files. Asked this alone, it tells them apart.
"""

from typing import Literal

from pydantic import BaseModel

from assistant.models.model import Model
from assistant.models.prompt import Part, as_json, examples
from assistant.text.plain import one_line

_TASK = (
    "Does my question about my files need one or two documents, or all of a pile of documents of one kind? "
    "Reply with JSON."
)
_EXAMPLES = {
    "when is my gas due, and how much": "one or two",
    "which of my receipts are for fuel": "all",
    "what do I pay for the phone and the broadband together": "one or two",
    "add up my payslips": "all",
    "the end date of each of my leases": "all",
    "is the sofa still covered, see my files": "one or two",
}


class Reach(BaseModel):
    needs: Literal["one or two", "all"]


async def needs_every_document(question: str, model: Model) -> bool:
    """Also true when the reply is unusable, since a total from a few passages would be wrong."""
    worked = examples((asked, as_json({"needs": needs})) for asked, needs in _EXAMPLES.items())
    parts = [Part("instructions", "system", _TASK), *worked, Part("message", "user", one_line(question, 600))]
    reply = await model.structured("reach", parts, Reach, max_tokens=20)
    return reply is None or reply.needs == "all"
