"""Review a note whole."""

from typing import Literal

import msgspec
from litestar import get, post
from sqlalchemy.orm import Session

from heldtrue.errors import Refused
from heldtrue.review.choices import Outcome, decide_in_bulk
from heldtrue.review.exclusion import exclude
from heldtrue.review.selected_text import claim_selection
from heldtrue.review.whole_note import NOTES_A_PAGE, note_to_review, notes_to_review, whole_note
from heldtrue.text import Name
from heldtrue.web.access import Call, daemon_of
from heldtrue.web.api.paging import PathId
from heldtrue.web.pages.deciding import carry_out, outcome_of, seen_in
from heldtrue.web.pages.forms import Form, filled, listed, queried
from heldtrue.web.pages.rendering import Page, redirect, render


class Search(msgspec.Struct):
    words: Name = ""


class Act(msgspec.Struct):
    action: Literal["approve", "reject", "claim", "undo"]


class Exclusion(msgspec.Struct):
    what: Literal["note", "folder"]


@get("/notes", sync_to_thread=True)
def notes_page(request: Call) -> Page:
    words = queried(request, Search).words.strip()
    with daemon_of(request).ledger.read() as session:
        notes = notes_to_review(session, words)
    return render(request, "notes.html", notes=notes, words=words, most=NOTES_A_PAGE)


@get("/notes/{source_id:int}", sync_to_thread=True)
def note_page(request: Call, source_id: PathId) -> Page:
    return _note(request, source_id)


@post("/notes/{source_id:int}", sync_to_thread=True)
def review_note(request: Call, source_id: PathId, data: Form) -> Page:
    action = filled(data, Act).action
    if action == "undo":
        return _note(request, source_id, carry_out(request, data))
    made = 0

    def act(session: Session, actor: str) -> Outcome:
        nonlocal made
        if action != "claim":
            return decide_in_bulk(session, actor, action, seen_in(data))
        claim = claim_selection(session, actor, source_id, listed(data, "statement"))
        if claim.state != "candidate":
            raise Refused(f"That text already has a claim, which is {claim.state}.")
        made = claim.id
        return Outcome("It is now a candidate, in the list to approve.")

    outcome = outcome_of(request, act)
    return _note(request, source_id, outcome, made)


@post("/notes/{source_id:int}/exclude", sync_to_thread=True)
def exclude_note(request: Call, source_id: PathId, data: Form) -> Page:
    daemon, what = daemon_of(request), filled(data, Exclusion).what
    with daemon.ledger.write() as session:
        source = note_to_review(session, source_id)
        folder, slash, _ = source.path.rpartition("/")
        if not (path := source.path if what == "note" else folder + slash):
            raise Refused("This note is in no folder.")
        exclude(session, request.auth.actor, source.vault_id, [path])
    daemon.sync("settings", source.vault_id)
    return redirect(request, "/notes", f"Excluded {path}. Settings can bring it back.")


def _note(request: Call, source_id: int, outcome: Outcome | None = None, made: int = 0) -> Page:
    with daemon_of(request).ledger.read() as session:
        note = whole_note(session, source_id, request.headers.get("drawn-note", ""))
    return render(request, "note.html", note=note, outcome=outcome, made=made)


ROUTES = [notes_page, note_page, review_note, exclude_note]
