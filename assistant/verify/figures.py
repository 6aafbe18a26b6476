"""Numbers, units and dates, compared by value: 2,300,000 is 2.3 million, and 4 g is not 4 kg."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import isclose

from assistant.text.words import words

_SMALL = words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = words("twenty thirty forty fifty sixty seventy eighty ninety")
_ORDINALS = words("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
_SPELT = (
    {word: n for n, word in enumerate(_SMALL)}
    | {word: n * 10 for n, word in enumerate(_TENS, 2)}
    | {word: n for n, word in enumerate(_ORDINALS, 1)}
)
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SCALES |= {"mio": 1e6, "millionen": 1e6, "mrd": 1e9, "milliarden": 1e9, "bn": 1e9, "万": 1e4, "亿": 1e8}
_MONEY_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "tn": 1e12}
_MONTHS = words("january february march april may june july august september october november december")
# What each unit measures, and its size. A plural "s" is understood.
_MEASURES: dict[str, dict[str, float]] = {
    "mass": {
        "mcg,µg,microgram": 1e-6, "mg,milligram": 1e-3, "g,gram": 1, "kg,kilo,kilogram": 1e3,
        "tonne": 1e6, "oz,ounce": 28.3495, "lb": 453.592,
    },
    "length": {
        "mm,millimetre,millimeter": 1e-3, "cm,centimetre,centimeter": 0.01, "metre,meter": 1,
        "km,kilometre,kilometer": 1e3, "inch,inches": 0.0254, "ft,foot,feet": 0.3048, "yard": 0.9144,
        "mile": 1609.344,
    },
    "speed": {"km/h,kph,kilometres per hour,kilometers per hour": 1, "mph,miles per hour": 1.609344},
    "volume": {"ml,millilitre,milliliter": 1e-3, "litre,liter": 1, "gallon": 3.78541},
    "time": {
        "ms,millisecond": 1e-3, "sec,second": 1, "min,minute": 60, "hr,hour": 3600, "day": 86400,
        "week": 604800, "month": 2629800, "year": 31557600, "decade": 315576000,
    },
    "data": {"byte": 1, "kb,kilobyte": 1e3, "mb,megabyte": 1e6, "gb,gigabyte": 1e9, "tb,terabyte": 1e12},
    "power": {"watt": 1, "kw,kilowatt": 1e3, "mw,megawatt": 1e6, "gw,gigawatt": 1e9},
    "share": {"%,percent,per cent,percentage point": 1},
    "celsius": {"°c,degrees celsius": 1},
    "fahrenheit": {"°f,degrees fahrenheit": 1},
    "dollars": {"$,dollar,usd": 1},
    "euros": {"€,euro,eur": 1},
    "sterling": {"£,gbp": 1, "p,pence": 0.01},
    "money or weight": {"pound": 1},
}  # fmt: skip
_UNITS = {
    name: (measure, size)
    for measure, sizes in _MEASURES.items()
    for names, size in sizes.items()
    for name in names.split(",")
}


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_CLOCK = re.compile(
    r"(?<![\w:.,$€£])(?P<hour>[01]?\d|2[0-3])(?:(?::|\.(?=\d\d ?[ap]\.?m\b))(?P<minute>[0-5]\d)|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?(?![\d:])",
    re.IGNORECASE,
)
_MINUTES = {
    "five past": 5,
    "ten past": 10,
    "quarter past": 15,
    "twenty past": 20,
    "half past": 30,
    "quarter to": -15,
}
_SPOKEN_TIME = re.compile(rf"\b(?:({_any_of(_MINUTES)}) ({_any_of(_SMALL[1:13])})|noon|midday|midnight)\b")
# The notation for a rounded figure, and on which side of it the exact one lies.
_ROUNDED = re.compile(
    r"(?:\b(?:(?P<above>over|more than|at least|above)|(?P<below>nearly|almost|under|less than|fewer than|up to)"
    r"|about|around|roughly|approx(?:imately|\.)?|some|estimated|close to|circa|ca?\.|etwa|rund|environ) |[~≈] ?)\**$",
    re.IGNORECASE,
)
_POUNDS = [{_UNITS["pound"], _UNITS[sign]} for sign in ("£", "lb")]


_FIGURE = re.compile(
    r"(?=[-−$€£\d]|\b[efnostz])"  # Where one can start: this only saves time.
    rf"(?P<owed>(?<![\w)%°])[-−](?=[$€£]))?(?P<currency>[$€£] ?)?(?:(?P<minus>(?<![\w)%°])[-−])?"
    rf"(?P<digits>\d{{1,3}}(?:[\u202f\u00a0]\d{{3}})+(?!\d)|\d+(?:[.,]\d+)*)"
    rf"|\b(?P<spelt>(?:{_any_of(_TENS)})[- ](?:{_any_of(_SMALL[1:10] + _ORDINALS[:9])})|{_any_of(_SPELT)})\b)"
    rf"(?:[ -]?(?P<scale>{_any_of(_SCALES)}|(?(currency)(?:{_any_of(_MONEY_SCALES)})|(?!)))(?![a-z]))?"
    rf"(?:[\s-]?(?P<unit>{_any_of(_UNITS)})s?(?![a-z]))?",
    re.IGNORECASE | re.ASCII,
)
_MONTH_NAME = _any_of(name.title() for month in _MONTHS for name in (month, month[:3], "sept"))
_MONTH = rf"\b(?P<month>{_MONTH_NAME})\b\.?"
_DAY = r"\b(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
WRITTEN_DAY = re.compile(
    rf"\b(?:[Oo]n )?(?P<day>(?:{_MONTH_NAME})\.? [0-3]?\d(?:st|nd|rd|th)?|[0-3]?\d(?:st|nd|rd|th)?(?: of)? (?:{_MONTH_NAME}))"
    r"(?:,? (?P<year>\d{4}))?\b"
)
_DATES = [
    re.compile(r"(?<=\b\d{4})-(?P<month>[01]\d)-(?P<day>[0-3]\d)(?:T[\d:.+Z-]*)?(?!\d)"),
    re.compile(rf"{_MONTH} {_DAY}(?![.,]\d)"),
    re.compile(rf"{_DAY}(?: of)? {_MONTH}"),
    re.compile(rf"{_MONTH}(?=,? \d{{4}}\b)"),
]


@dataclass(frozen=True)
class Figure:
    """`margin` is how far the writer may have rounded, around `number` + `lean`. `step` is one of its last digit.

    A date's number is its month, or month and day. A time's is its hour and minutes: 6.45, in the measure "pm".
    An `optional` figure is a reading that the writer may not have meant, so no source has to give it.
    """

    written: str
    number: float
    margin: float = 0
    measure: str = ""
    size: float = 1
    optional: bool = False
    step: float = 1
    lean: float = 0

    def is_given_by(self, other: "Figure") -> bool:
        if self.measure == other.measure:
            gap = abs((self.number + self.lean) * self.size - other.number * other.size)
            margin = max(self.margin, 0.5 * (self.size != other.size and self.number >= 10))
            return gap <= margin * self.size + 1e-9 * abs(self.number * self.size)
        if self.measure and other.measure and {(f.measure, f.size) for f in (self, other)} not in _POUNDS:
            return False
        if "pm" in (self.measure, other.measure) and isclose(abs(self.number - other.number), 12):
            return True  # 18.45 is 6.45pm.
        if {self.measure, other.measure} & {"day", "month"}:
            # "12-14 March" gives its first day as a bare number.
            return "month" not in (self.measure, other.measure) and (
                self.number % 100 == other.number or self.number == other.number % 100
            )
        return abs(self.number + self.lean - other.number) <= self.margin + 1e-9 * abs(self.number)


def with_figures_of(evidence: str, statement: str) -> str:
    """The statement, with each amount spelt as the evidence spells the same one."""

    def respelt(match: re.Match[str]) -> str:
        ours = next(_read(match))
        same = [
            other.written
            for other in figures(evidence)
            if bool(other.measure) == bool(ours.measure) and not other.optional and ours.is_given_by(other)
        ]
        return same[0] if same and not ours.optional and ours.written not in same else match[0]

    return _FIGURE.sub(respelt, statement)


@lru_cache(maxsize=8192)
def figures(text: str) -> tuple[Figure, ...]:
    found: list[Figure] = []

    def take_date(match: re.Match[str]) -> str:
        name, day = match["month"].lower(), match.groupdict().get("day")
        month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
        if day:
            found.append(Figure(match[0].strip("-."), month * 100 + int(day), measure="day"))
        found.append(Figure(match["month"], month, measure="month"))
        return " ; "

    def take_time(match: re.Match[str]) -> str:
        hour, half = int(match["hour"]), (match["half"] or "").lower()
        half = half or ("p" if hour > 12 else "a" if match["hour"][0] == "0" else "")
        number = (hour % 12 or 12) + int(match["minute"] or 0) / 100
        found.append(Figure(match[0], number, measure=half and f"{half}m"))
        return " ; "

    for spoken in _SPOKEN_TIME.finditer(text.lower()):
        hour, minute = divmod(_SPELT.get(spoken[2], 12) * 60 + _MINUTES.get(spoken[1], 0), 60)
        found.append(Figure(spoken[0], (hour or 12) + minute / 100, optional=True))
    if re.search(r"\d", text):
        for pattern in _DATES:
            text = pattern.sub(take_date, text)
        text = _CLOCK.sub(take_time, text)
    return (*found, *(figure for match in _FIGURE.finditer(text) for figure in _read(match)))


def _read(match: re.Match[str]) -> Iterator[Figure]:
    scale = (_SCALES | _MONEY_SCALES).get((match["scale"] or "").lower(), 1)
    measure, size = _UNITS.get((match["currency"] or match["unit"] or "").strip().lower(), ("", 1))
    if spelt := match["spelt"]:
        number = sum(_SPELT[word] for word in words(spelt)) * scale
        # "One" is also a pronoun, and a spelt ordinal often only orders the writer's points.
        optional = spelt.lower() in ("one", *_ORDINALS) and scale == 1
        yield Figure(match[0], number, 0, measure, size, optional)
        return
    digits = re.sub(r"\s", "", match["digits"])
    grouped = re.fullmatch(r"([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?", digits) or re.fullmatch(
        r"([1-9]\d{0,2}(?:(?:\.\d{3}){2,}|\.\d{3}(?=,)))(?:,(\d+))?", digits
    )
    parts = grouped or re.fullmatch(r"(\d+)(?:[.,](\d+))?", digits)
    if not parts or len(digits) > 15:  # a version, an address or a serial number: only itself will do
        yield Figure(match["digits"], 0, measure=f"={digits}")
        return
    whole, decimals = re.sub(r"\D", "", parts[1]), parts[2] or ""
    number = float(f"{whole}.{decimals}0") * (-1 if match["minus"] or match["owed"] else 1)
    step = 10.0 ** -len(decimals)
    # 1,300 and 3.11 are exact. 2.3 million and 4.5 kg are as exact as their last digit. Only "about" frees the zeros.
    rounded = _ROUNDED.search(match.string, max(0, match.start() - 20), match.start())
    zeros = len(whole) - len(whole.rstrip("0")) if rounded and not decimals else 0
    margin = (
        min(step * 10**zeros / 2, abs(number) / 20) if rounded or scale > 1 or (measure and decimals) else 0
    )
    lean = margin if rounded and rounded["above"] else -margin if rounded and rounded["below"] else 0
    # The 3 of "Q3" or "mp3" is part of a name.
    in_name = not match["currency"] and bool(
        re.match("[A-Za-z]", match.string[max(0, match.start() - 1) : match.start()])
    )
    yield Figure(
        match[0].strip(), number * scale, margin * scale, measure, size, in_name, step * scale, lean * scale
    )
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):  # a thousand, in much of the world
        yield Figure(match[0].strip(), number * 1000 * scale, 0, measure, size, optional=True)
