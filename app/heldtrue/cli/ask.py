"""`heldtrue status`, `recall` and `search`."""

import sys
from argparse import Namespace
from datetime import datetime, time
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import urlencode

from heldtrue.cli.client import address_of, call
from heldtrue.cli.terminal import show, show_json
from heldtrue.errors import Refused

_NEAR_MISSES = 10


def status(options: Namespace) -> None:
    address = address_of(options)
    answer = call(address, "status")
    if options.json:
        return show_json(answer)
    stage = answer["progress"]
    doing = "idle" if answer["idle"] else "working"
    if stage:
        doing = stage["name"] + (
            f": {stage['done']:,} of {stage['total']:,}" if stage["total"] else ""
        )
    counts = ", ".join(f"{n:,} {state}" for state, n in answer["claims"].items() if n)
    show(f"{address.url}: {doing}")
    show(f"Notes: {answer['notes']:,} in {', '.join(answer['vaults'])}")
    for vault, commit in answer["commits"].items():
        show(f"Commit of {vault}: {commit}")
    show(f"Claims: {counts or 'none'}")
    return _warn(answer)


def recall(options: Namespace) -> None:
    address = address_of(options)
    asked = reach(options) | {"prompt": options.prompt, "budget_chars": options.budget}
    asked |= {"explain": options.explain, "as_of": options.as_of and _moment(options.as_of)}
    asked["cwd"] = options.cwd and str(Path(options.cwd).expanduser().resolve())
    answer = call(address, "recall", asked)
    if options.json:
        return show_json(answer)
    if answer["context"]:
        show(answer["context"])
    else:
        print("No approved claim fits.", file=sys.stderr)
    if answer["explanation"]:
        _explain(answer)
        page = f"{address.url}/ask?{urlencode({'prompt': options.prompt})}"
        show(f"\n--json has every score. What was held back can be read at {page}")
    if answer["waiting"]:
        print(
            f"Fitting, and waiting for review: {answer['waiting']}. See {address.url}/queue",
            file=sys.stderr,
        )
    return _warn(answer)


def _explain(answer: dict[str, Any]) -> None:
    texts = {claim["id"]: claim["text"] for claim in answer["claims"]}
    served = [row for row in answer["explanation"] if not row["held_back"]]
    misses = [row for row in answer["explanation"] if row["held_back"]][:_NEAR_MISSES]
    show("\nChance   Claim  Outcome")
    for row in served + misses:
        outcome = row["held_back"] or f"served: {shorten(texts.get(row['claim'], ''), 56)}"
        show(f"{row['chance']:6.0%} {row['claim'] or '-':>7}  {outcome}")


def search(options: Namespace) -> None:
    asked = {"query": options.query, "limit": options.limit, "mode": options.mode}
    answer = call(address_of(options), "search", reach(options) | asked)
    if options.json:
        return show_json(answer)
    for hit in answer["hits"]:
        standing = hit["overruled"] or hit["review"]
        show(f"{hit['path']}:{hit['start_line']} ({standing})\n    {hit['text']}")
    if not answer["hits"]:
        print("Nothing was found.", file=sys.stderr)
    return _warn(answer)


def reach(options: Namespace) -> dict[str, Any]:
    only = {"vault": options.only_vault, "folder": options.folder}
    return {"profile": options.profile, "filter": only}


def _moment(typed: str) -> str:
    """A day alone means its end, and a time without a zone is local."""
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise Refused(f"{typed!r} is not a time such as 2027-01-31 or 2027-01-31T09:00.") from None
    if len(typed) <= len("2027-01-31"):
        moment = datetime.combine(moment, time.max)
    return moment.astimezone().isoformat()


def _warn(answer: dict[str, Any]) -> None:
    for reason in answer["degraded"]:
        print(f"Degraded: {reason}", file=sys.stderr)
