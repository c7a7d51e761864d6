"""Times of day: 3:20 p.m. is 15:20."""

import re

_TIME = re.compile(
    r"(?:at )?(?P<hour>[01]?\d|2[0-4])"
    r"(?: ?: ?(?P<minute>[0-5]\d)(?: ?: ?(?P<second>[0-5]\d))?|\.(?P<dotted>[0-5]\d)(?= ?[ap]))?"
    r"(?P<clock> ?o'? ?clock)? ?(?:(?P<am>a\.? ?m\.?|in the morning|midnight)"
    r"|(?P<pm>p\.? ?m\.?|in the (?:afternoon|evening)|noon))?"
)
_NAMED = {"noon": "12 noon", "midday": "12 noon", "midnight": "12 midnight"}


def same_time(answer: str, reference: str) -> bool | None:
    """Of respelled texts. None unless both are times, and one says that it is: 3:20 may be a ratio."""
    own, other = (_TIME.fullmatch(_NAMED.get(text.lower(), text.lower())) for text in (answer, reference))
    if not own or not other or not any(time[mark] for time in (own, other) for mark in ("am", "pm", "clock")):
        return None
    return bool(_seconds(own) & _seconds(other))


def _seconds(time: re.Match[str]) -> set[int]:
    """Each time since midnight that it may mean."""
    hour = int(time["hour"])
    if time["am"] or time["pm"]:
        hours = {hour % 12 + 12 * bool(time["pm"])} if hour <= 12 or time["pm"] else set()
    else:
        hours = {hour % 24} if hour > 12 or time["hour"].startswith("0") else {hour % 12, hour % 12 + 12}
    past = 60 * int(time["minute"] or time["dotted"] or 0) + int(time["second"] or 0)
    return {3600 * hour + past for hour in hours}
