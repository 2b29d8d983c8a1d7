"""Keep one note or claim that trips the code from holding up all the others."""

import logging
from collections.abc import Callable, Sequence

log = logging.getLogger(__name__)

# Unlike a full disk or a lost connection, these would come again with the same input.
_FAULTS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def past_faults(name: str, work: Callable[[Sequence[int]], None], ids: Sequence[int]) -> list[int]:
    """Do the work for all of `ids` that it can be done for, and return the rest."""
    try:
        work(ids)
    except _FAULTS:
        if len(ids) > 1:
            return [failed for one in ids for failed in past_faults(name, work, [one])]
        log.exception("%s %d", name, ids[0])
        return list(ids)
    return []
