"""The sizes of text that requests may carry. PostgreSQL stores no NUL, so none may hold one."""

import re
from typing import Annotated

from msgspec import Meta

MAX_BODY_BYTES = 4_000_000
MAX_PROMPT_CHARS = 200_000
MAX_CLAIM_CHARS = 2000

_NO_NUL = r"^[^\x00]*$"

Name = Annotated[str, Meta(max_length=1000, pattern=_NO_NUL)]
Words = Annotated[str, Meta(max_length=MAX_CLAIM_CHARS, pattern=_NO_NUL)]
Prompt = Annotated[str, Meta(max_length=MAX_PROMPT_CHARS)]
Label = Annotated[str, Meta(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$")]


def cited_claim(typed: str) -> int | None:
    """The claim that 12, ht:12 or [ht:12] names."""
    named = re.fullmatch(r"\[?(?:ht:)?([0-9]{1,10})\]?", typed.strip())
    return int(named[1]) if named else None
