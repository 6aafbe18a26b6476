"""How fast a model reads and writes, from the calls that it has answered."""

from statistics import median
from typing import Literal

from assistant.config import Settings
from assistant.models.notes import note, noted

Activity = Literal["reading", "writing"]
# With fewer tokens, the time is mostly the call's own.
_LEAST_TOKENS = {"reading": 150, "writing": 12}
_KEPT = 7


def measured_speed(settings: Settings, activity: Activity) -> float | None:
    """Tokens a second. The median, since a call may have waited in a queue or found a cache."""
    speeds = _speeds(settings, activity)
    return median(speeds) if speeds else None


def record_call(settings: Settings, activity: Activity, tokens: float, seconds: float) -> None:
    if tokens >= _LEAST_TOKENS[activity] and seconds > 0:
        record_speed(settings, activity, tokens / seconds)


def record_speed(settings: Settings, activity: Activity, speed: float) -> None:
    note(settings, f"{activity} speeds", [*_speeds(settings, activity), round(float(speed), 1)][-_KEPT:])


def _speeds(settings: Settings, activity: Activity) -> list[float]:
    return [speed for speed in noted(settings, f"{activity} speeds", list) or () if isinstance(speed, float)]
