"""Compare a vault's files with what the ledger holds: what is new, changed, moved or gone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from heldtrue.jobs.identity import Arrival, Departure, match_sources, renamed_and_edited
from heldtrue.ledger.comings import lately_come, lately_gone
from heldtrue.ledger.database import Ledger
from heldtrue.ledger.events import digest
from heldtrue.ledger.tables import READABLE, Source, SourceStatus, SourceVersion, Version
from heldtrue.ledger.tombstones import note_filter
from heldtrue.ledger.versions import notes_that_held
from heldtrue.vault.files import Found
from heldtrue.vault.formats import Unreadable

Known = Row[*tuple[Any, ...]]
Absence = tuple[int | None, str, SourceStatus, str]  # the source if any, its path, status and cause

_KNOWN = select(
    *(Source.id, Source.path, Source.disk_path, Source.status, Source.cause),
    *(Source.stamp, Source.version, Source.copy_of, Source.role),
).filter_by(kind="note")


@dataclass(frozen=True)
class Changes:
    texts: dict[Found, str]
    owners: dict[str, int]  # path: the source that the file there continues
    absences: list[Absence]

    @property
    def files(self) -> list[Found]:
        # The first of several equal notes is the original, and it is likely the least buried.
        return sorted(self.texts, key=lambda f: (f.path.count("/"), len(f.path), f.path))


def known_notes(ledger: Ledger, vault_id: int, paths: Sequence[str] = ()) -> Sequence[Known]:
    """With `paths`, only those that are or were there."""
    query = _KNOWN.filter_by(vault_id=vault_id).order_by(Source.id)
    if paths:
        query = query.where(Source.path.in_(paths))
    with ledger.read() as session:
        return session.connection().execute(query).all()


def touched_by_leaving(ledger: Ledger, vault_id: int, leaving: Collection[int]) -> list[str]:
    """The disk paths of these notes' copies, and of one other note if the vault has any."""
    staying = select(Source.disk_path).where(
        Source.vault_id == vault_id, Source.kind == "note", Source.status.in_(READABLE)
    )
    texts = select(SourceVersion.version).where(SourceVersion.source_id.in_(leaving))
    copies = staying.where(Source.version.in_(texts), Source.copy_of.in_(leaving))
    other = staying.where(Source.id.not_in(leaving)).limit(1)
    with ledger.read() as session:
        return [*session.scalars(copies), *session.scalars(other)]


def find_changes(
    ledger: Ledger,
    vault_id: int,
    files: Sequence[Found],
    known: Sequence[Known],
    trust_stamps: bool,
    read: Callable[[Found], str],
) -> Changes:
    with ledger.read() as session:
        unerased = note_filter(session, vault_id)
    texts, absences, departures, staying = _compare(
        files, known, trust_stamps, lambda file: unerased(file.path, read(file))
    )
    owners = staying | _identify(ledger, vault_id, texts, staying, departures, known)
    taken = set(owners.values())
    gone = {d.id: d for d in departures if d.id not in taken and not d.long_gone}
    busy = {*taken, *gone, *(source_id for source_id, *_ in absences)}
    for heir, text, departure in _came_ahead(ledger, vault_id, gone, busy):
        texts[Found(heir.path, heir.disk_path, heir.stamp, 0, "active", "")] = text
        owners[heir.path] = gone.pop(departure.id).id
        absences.append((heir.id, heir.path, "missing", f"It is {departure.path}, renamed."))
    absences += [(d.id, d.path, "missing", "The file is gone.") for d in gone.values()]
    return Changes(texts, owners, absences)


def _compare(
    files: Sequence[Found], known: Sequence[Known], trust_stamps: bool, read: Callable[[Found], str]
) -> tuple[dict[Found, str], list[Absence], list[Departure], dict[str, int]]:
    """The texts that were read; what cannot be; the sources that left their paths; the rest."""
    present = {file.path for file in files}
    closed = [file for file in files if file.path.endswith("/")]
    at_path = {row.path: row for row in sorted(known, key=lambda row: row.status != "missing")}
    in_place = {row.id for row in at_path.values() if row.path in present}
    lost = {row.id for row in known if row.id not in in_place}
    texts: dict[Found, str] = {}
    absences: list[Absence] = []
    staying: dict[str, int] = {}
    settled = set()
    for file in files:
        row = at_path.get(file.path)
        status: SourceStatus = file.status
        cause = file.cause
        orphaned = bool(row and row.copy_of in lost)
        unchanged = row and row.stamp and (row.stamp, row.disk_path) == (file.stamp, file.disk_path)
        if status == "active" and (orphaned or not (trust_stamps and unchanged)):
            try:
                texts[file] = read(file)
            except Unreadable as error:
                status, cause = "unreadable", str(error)
        if status != "active" and not (row and (row.status, row.cause) == (status, cause)):
            absences.append((row.id if row else None, file.path, status, cause))
        if row and file not in texts:
            settled.add(row.id)
        elif row and not orphaned and row.version == digest(texts[file]):
            settled.add(row.id)
            staying[file.path] = row.id
    departures = []
    for row in known:
        if row.id in settled:
            continue
        folder = next((f for f in closed if row.path.startswith(f.path)), None)
        if not folder or row.status == "missing":
            departures.append(_departure(row))
        elif row.status != folder.status:
            absences.append((row.id, row.path, folder.status, f"Its folder: {folder.cause}"))
    return texts, absences, departures, staying


def _identify(
    ledger: Ledger,
    vault_id: int,
    texts: dict[Found, str],
    staying: dict[str, int],
    departures: Sequence[Departure],
    known: Sequence[Known],
) -> dict[str, int]:
    arrivals = [Arrival(f.path, digest(t), t) for f, t in texts.items() if f.path not in staying]
    if not arrivals:
        return {}
    with ledger.read() as session:
        held = notes_that_held(session, vault_id, [a.digest for a in arrivals if a.is_telling])
        short = list({arrival.digest for arrival in arrivals if not arrival.is_telling})
        held += notes_that_held(session, vault_id, short, Source.status == "missing")
        earlier = defaultdict(list)
        for source, version in held:
            earlier[version].append(source.id)
        recent = lately_gone(session, vault_id)
        # A look at a few paths has not met the missing notes that these texts may continue.
        met = {row.id for row in known}
        holders = [source for source, _ in held if source.status == "missing"]
        away = {row.id: _departure(row) for row in (*holders, *recent) if row.id not in met}
        return match_sources(
            arrivals,
            [*departures, *away.values()],
            earlier,
            {row.id for row in recent},
            partial(_text_of, session),
        )


def _came_ahead(
    ledger: Ledger, vault_id: int, gone: dict[int, Departure], busy: Collection[int | None]
) -> list[tuple[Source, str, Departure]]:
    """Notes that were taken for new, each with its text and the gone one that it continues."""
    if not (originals := [d for d in gone.values() if d.version and not d.is_copy]):
        return []
    with ledger.read() as session:
        text_of = partial(_text_of, session)
        come = {s.path: s for s in lately_come(session, vault_id, gone) if s.id not in busy}
        arrivals = [Arrival(path, v, text_of(v)) for path, s in come.items() if (v := s.version)]
        pairs = renamed_and_edited(arrivals, originals, text_of)
    heirs: dict[int, tuple[Source, str, Departure]] = {}
    for arrival, departure in pairs:
        if departure.id not in heirs and arrival.path in come:
            heirs[departure.id] = come.pop(arrival.path), arrival.text, departure
    return list(heirs.values())


def _text_of(session: Session, version: str) -> str:
    return session.get_one(Version, version).text


def _departure(row: Known | Source) -> Departure:
    return Departure(row.id, row.path, row.version, row.status == "missing", row.role == "copy")
