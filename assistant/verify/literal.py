"""What code can tell of a statement and its sources: shared words, figures, names and options."""

import re
from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.text.words import terms
from assistant.verify.excerpts import Excerpt, keys_of
from assistant.verify.figures import figures, missing_figures

_CODE = re.compile(r"`[^`\n]+`")
_OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_CAPITALISED = re.compile(r"(?<=[\w,;] )[A-Z][^\W_]+(?:[ -][A-Z][^\W_]+)*")
# In "which American chain" the capital marks an adjective, which a page need not use.
_DESCRIBING = re.compile(r"\b(?i:which|what|an?) [A-Z][^\W_]+(?=[ -][a-z])")


def whole_text(sources: Sequence[Source]) -> str:
    return "\n".join(f"{source.title}\n{source.heading}\n{source.text}" for source in sources)


def shared(said: frozenset[str], text: str) -> float:
    return len(said & keys_of(text)) / len(said) if said else 0.0


def missing_figure(statement: str, sources: Sequence[Source]) -> str:
    """Why the statement's figures are not those of these sources; empty if they are."""
    dates = " ; ".join(source.published or "" for source in sources)
    missing = missing_figures(_CODE.sub(" ", statement), f"{whole_text(sources)} ; {dates}")
    return f"the source does not give {missing[0]}" if missing else ""


def misplaced_figure(statement: str, excerpts: Sequence[Excerpt], question: str) -> str:
    near = [f"{e.source.title} ; {e.topic} ; {e.text} ; {e.source.published or ''}" for e in excerpts]
    missing = missing_figures(_CODE.sub(" ", statement), " ; ".join([*near, question]))
    return f"the source has {missing[0]}, but not where it says this" if missing else ""


def missing_option(statement: str, sources: Sequence[Source]) -> str:
    given = set(_OPTION.findall(whole_text(sources)))
    used = [option for code in _CODE.findall(statement) for option in _OPTION.findall(code)]
    # "-am" may be "-a" and "-m".
    missing = [o for o in used if o not in given and not {f"-{letter}" for letter in o[1:]} <= given]
    return f"the source has no option {missing[0]}" if missing else ""


def unmentioned(question: str, text: str) -> str:
    """A name in the question that the text never uses; empty if there is none. Initials have too many spellings."""
    known = terms(text)
    words = (word for name in _CAPITALISED.findall(_DESCRIBING.sub("", question)) for word in name.split())
    return next((word for word in words if not word.isupper() and terms(word) - known), "")


def missing_name(statement: str, sources: Sequence[Source], question: str) -> str:
    """Words with a capital inside a sentence, of which neither the sources nor the question have any."""
    known = terms(whole_text(sources)) | terms(question)
    # A month is checked as a figure, so that "Oct." gives "October".
    known |= terms(" ".join(figure.written for figure in figures(statement) if figure.measure == "month"))
    names = _CAPITALISED.findall(_CODE.sub("code", statement))
    missing = [name for name in names if terms(name) and not terms(name) & known]
    return f"the source does not name {missing[0]}" if missing else ""
