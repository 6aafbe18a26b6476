"""Whether a text answers its question, which a true sentence need not."""

from collections.abc import Sequence

from assistant.core.answers import Claim, Source
from assistant.models import reranker
from assistant.text.language import is_english
from assistant.verify.excerpts import plain
from assistant.verify.fitted import MODELS
from assistant.web.urls import find_urls


def answers(question: str, claims: Sequence[Claim], cited: Sequence[Source]) -> bool:
    """Where no reranker reads these texts, nothing speaks against it."""
    for url in find_urls(question):
        question = question.replace(url, cited[0].title if cited else "")
    text, quotes = " ".join(claim.text for claim in claims), " ".join(claim.quote for claim in claims)
    model = reranker.shared() if all(map(is_english, (question, text, quotes))) else reranker.multilingual()
    if not model:
        return True
    found = measure(question, text, quotes, cited, model)
    # The threshold was fitted on prose from the web. The reranker underrates the forms and tables of one's own files.
    is_own = all(source.origin == "document" for source in cited)
    return MODELS["answers"].margin(found) > 0 or (is_own and found["best fit"] > 0)


def measure(
    question: str, text: str, quotes: str, cited: Sequence[Source], model: reranker.Reranker
) -> dict[str, float]:
    """An answer of two steps resembles no one passage, so its quotes are read together."""
    titles = ". ".join(dict.fromkeys(source.title for source in cited))
    passages = [f"{source.heading or source.title}. {source.text}" for source in cited]
    return {"best fit": max(model.scores(question, [plain(text), f"{titles}. {quotes}", *passages]))}
