"""`heldtrue why`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from heldtrue.cli.client import address_of, as_reviewer, call
from heldtrue.cli.terminal import show, show_json
from heldtrue.errors import Refused
from heldtrue.text import cited_claim

_MARGIN = " " * len("2027-01-31 09:00  ")


def why(options: Namespace) -> None:
    if (claim := cited_claim(options.claim)) is None:
        raise Refused(f"{options.claim!r} is not a claim's id, such as 12, ht:12 or [ht:12].")
    route = f"claims/{claim}/provenance"
    query = {"limit": 500} | ({"profile": options.profile} if options.profile else {})
    local = address_of(options)
    with as_reviewer(local, options.reviewer) if options.all else nullcontext(local) as address:
        try:
            story = call(address, f"{route}?{urlencode(query)}")
        except Refused as refusal:
            if refusal.code == "not_found" and not options.all:
                raise Refused(f"{refusal} --all asks for the password, and shows any.") from None
            raise
        while story["next"]:
            more = call(address, f"{route}?{urlencode(query | {'cursor': story['next']})}")
            story = more | {"steps": story["steps"] + more["steps"]}
    if options.json:
        return show_json(story)
    show(f"[ht:{story['id']}] {story['state']}, revision {story['revision']}")
    show(": ".join(filter(None, (story["subject"], story["text"]))) + "\n")
    for step in story["steps"]:
        first, *rest = (" ".join(line.split()) for line in _lines(step))
        show(f"{datetime.fromisoformat(step['at']).astimezone():%Y-%m-%d %H:%M}  {first}")
        for line in rest:
            show(_MARGIN + line)
    if not story["whole"]:
        show("\nThis is what an agent may know. --all asks for the password, and shows the rest.")
    return None


def _lines(step: dict[str, Any]) -> Iterator[str]:
    if cited := step.get("citation"):
        gone = ", since gone" if step.get("gone") else ""
        where = f"{cited['path']}:{cited['start_line']}"
        yield f"{step['what']} {where} (version {step['version'][:12]}{gone})"
        yield f"“{cited['quote']}”"
    else:
        yield f"{step['what']} ({step['actor']})"
    if commit := step.get("commit"):
        yield f"Commit {commit['hash'][:10]} by {commit['author']}, {commit['at'][:10]}"
    if step.get("text"):
        yield f"Revision {step['revision']}: {step['text']}"
    for name in ("reason", "other", "conversation", "prompt"):
        if step.get(name):
            yield f"{name.capitalize()}: {step[name]}"
