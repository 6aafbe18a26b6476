"""What small differences in type mean, in any format: powers, symbol fonts, comments and a number's unit."""

import re

TICKED, UNTICKED = "☑", "☐"
_POWER = re.compile(r"[-−–+]?\d.{0,20}|[-−–+]?[^\W\d](?:\W.{0,20})?")
_SMALL_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_TICKS = str.maketrans("🗸🗹🗴🗶🗵🗷", "✓☑✗✗☒☒")
_FORMAT_PART = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|[eE][-+]|.)', re.I
)


def raised(before: str, text: str) -> str:
    """Raised text, so that ten to the fifth does not read as 105. The "th" of "5th" stays as it is."""
    if not before[-1:].strip() or not _POWER.fullmatch(text.strip()):
        return text
    return text.translate(_SMALL_DIGITS) if before[-1].isalpha() and text.strip().isdigit() else f"^{text}"


def symbols(font: str | None, text: str) -> str:
    """In Wingdings and its like, "ü" is drawn as a tick."""
    if not (font and font.startswith(("Wingdings", "Webdings"))):
        return text
    from mammoth.docx.dingbats import dingbats

    return "".join(chr(dingbats.get((font, ord(c) & ~0xF000), ord(c))) for c in text).translate(_TICKS)


def comment(text: str, author: str | None = None, about: str = "") -> str:
    """A reader's remark, marked so that it is not taken for the document's own words."""
    label = " ".join(filter(None, ["Comment", author and f"by {author}", about and f"on “{about}”"]))
    return " ".join(f"({label}: {text.strip()})".split()) if text.strip() else ""


def with_unit(value: float, number_format: str) -> str:
    """A number in full, with its sign, and the unit or leading zeros that a spreadsheet's format gives it."""
    number = str(abs(value)) if isinstance(value, int) else f"{abs(value):.15g}"
    sign = "-" * (value < 0)
    if number_format == "General":
        return sign + number
    sections: list[list[tuple[str, str]]] = [[]]
    for quoted, escaped, currency, code in _FORMAT_PART.findall(number_format):
        if code == ";":
            sections.append([])
        else:
            is_code = code.lower() in ("general", "e+", "e-") or code in "0#?.,%/@"
            sections[-1].append((quoted + escaped + currency + code * (not is_code), code * is_code))
    parts = sections[1] if value < 0 and len(sections) > 1 and sections[1] else sections[0]
    codes = "".join(code for _, code in parts)
    places = [at for at, (_, code) in enumerate(parts) if code not in ".,%/"]
    if "%" in codes:
        return f"{value * 100:.13g}%"
    if set(codes) == {"0"} and len(codes) > 1:
        number = number.zfill(len(codes))
    if not places:
        return sign + number
    before, after = ("".join(text for text, _ in side) for side in (parts[: places[0]], parts[places[-1] :]))
    if codes.endswith(","):  # It is shown in thousands, and the "k" after it is not true of the whole number.
        after = re.sub(r"^ ?(?:[kKmMbB]n?|Mio\.?|Tsd\.?)(?![^\W\d])", "", after)
    before, after = (re.sub(r"[-+()]", "", side) for side in (before, after))
    return f"{sign}{before.lstrip()}{number}{after.rstrip()}"
