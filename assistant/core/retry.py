"""How long a busy server asks to be left alone."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str], otherwise: float) -> float:
    """The seconds that `Retry-After` gives, as a number or as a date. `headers` must ignore case."""
    for name, per_second in (("Retry-After-Ms", 1000), ("Retry-After", 1)):
        with suppress(ValueError):
            if math.isfinite(number := float(headers.get(name, ""))):
                return max(0, number / per_second)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(headers.get("Retry-After", ""))
        return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return otherwise
