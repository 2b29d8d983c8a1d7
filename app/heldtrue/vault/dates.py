"""Read a date as people type it, and refuse to guess."""

import re
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(rf"(?<!\d){form}", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/._年](?P<month>\d\d?)[-/._月](?P<day>\d\d?)(?!\d)",
        rf"{_DAY}(?: of |\.? |-){_MONTH},?[ -]{_YEAR}(?!\d)",
        rf"\b{_MONTH} {_DAY},? {_YEAR}(?!\d)",
        rf"^{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{{4}}|\d{{6}})?(?!\d)",
    )
]
_YEAR_LAST = re.compile(rf"(?<![\d.])(\d\d?)[-/.](\d\d?)[-/.]{_YEAR}(?!\d)")
_SHORT_YEAR = re.compile(r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d")


def find_date(text: str) -> date | None:
    """The date in `text`. Raises ValueError, naming it, if it is ambiguous or impossible."""
    for form in _FORMS:
        if found := form.search(text):
            name = found["month"].lower()
            month = int(name) if name.isdigit() else _MONTHS.index(name.casefold()) + 1
            return _date(found, month, int(found["day"]))
    if found := _YEAR_LAST.search(text):
        month, day = sorted((int(found[1]), int(found[2])))
        if month != day and day <= 12:
            raise _ambiguous(found[0])
        return _date(found, month, day)
    if _SHORT_YEAR.fullmatch(text):
        raise _ambiguous(text)
    return None


def _ambiguous(typed: str) -> ValueError:
    return ValueError(f"The date {typed} is ambiguous: write it as YYYY-MM-DD.")


def _date(found: re.Match[str], month: int, day: int) -> date:
    try:
        return date(int(found["year"]), month, day)
    except ValueError:
        raise ValueError(f"The date {found[0]} does not exist.") from None
