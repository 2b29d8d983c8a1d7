"""The two lists of approved claims to look at again: the oldest checks, and rules' samples."""

import msgspec
from litestar import get, post

from heldtrue.ledger.lifecycle import today
from heldtrue.review.approval_rules import count_spot_checks, spot_checks
from heldtrue.review.choices import DONE
from heldtrue.review.freshness import Which, decide_and_date, refresh_due, verify_list
from heldtrue.text import Name
from heldtrue.web.access import Call, daemon_of
from heldtrue.web.pages.deciding import decision_in
from heldtrue.web.pages.forms import Form, queried
from heldtrue.web.pages.rendering import Page, is_htmx, redirect, render

ROWS = 25


class Asked(msgspec.Struct):
    show: Which = "all"
    cursor: Name = ""


@get("/memory/verify", sync_to_thread=True)
def verify_page(request: Call) -> Page:
    asked, daemon = queried(request, Asked), daemon_of(request)
    intervals = daemon.settings.refresh_days
    with daemon.ledger.read() as session:
        claims, cursor = verify_list(session, asked.show, intervals, ROWS, asked.cursor)
    return render(
        request,
        "memory_verify.html",
        asked=asked,
        rows=[(claim, refresh_due(claim, intervals)) for claim in claims],
        next=cursor,
        today=today(),
    )


@get("/memory/spot-checks", sync_to_thread=True)
def spot_checks_page(request: Call) -> Page:
    with daemon_of(request).ledger.read() as session:
        rows, waiting = spot_checks(session, ROWS), count_spot_checks(session)
    return render(request, "memory_spot_checks.html", rows=rows, waiting=waiting)


@post("/memory/check", sync_to_thread=True)
def check_claim(request: Call, data: Form) -> Page:
    """Answers with the row's new foot, so that the list keeps its place."""
    decision, daemon = decision_in(data), daemon_of(request)
    with daemon.ledger.write() as session:
        claim = decide_and_date(session, request.auth.actor, decision, daemon.settings.refresh_days)
    outcome = f"{DONE[decision.action]}."
    is_sample = "sample" in request.query_params
    if not is_htmx(request):
        return redirect(request, "/memory/spot-checks" if is_sample else "/memory/verify", outcome)
    outcome = "" if decision.action == "undo" else outcome
    return render(request, "memory_checked.html", claim=claim, outcome=outcome, is_sample=is_sample)


ROUTES = [verify_page, spot_checks_page, check_claim]
