"""Which source a file is, so that a source's id survives renames, moves and branch switches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from posixpath import basename

from heldtrue.ledger.notes import parsed

# Shorter texts are the same by chance: "Status: blocked" says nothing of which note it is.
TELLING_CHARS = 80
SHARE_KEPT_BY_A_RENAME = 0.6
SHARE_KEPT_BY_AN_EDIT = 0.3
_BOILERPLATE_NOTES = 20


@dataclass(frozen=True, slots=True)
class Arrival:
    """A file whose text is not what the ledger holds for its path."""

    path: str
    digest: str
    text: str

    @property
    def is_telling(self) -> bool:
        return len(self.text) >= TELLING_CHARS

    @property
    def is_copy(self) -> bool:
        return parsed(self.path, self.text).role == "copy"


@dataclass(frozen=True, slots=True)
class Departure:
    """A source whose text is no longer at its path."""

    id: int
    path: str
    version: str | None
    long_gone: bool  # it was already missing before this scan
    is_copy: bool


def match_sources(
    arrivals: Sequence[Arrival],
    departures: Sequence[Departure],
    earlier_owners: Mapping[str, Sequence[int]],
    lately_gone: Collection[int],
    text_of: Callable[[str], str],
) -> dict[str, int]:
    """The source that each arrival's path belongs to, for those that are not new notes.

    `earlier_owners` has the sources that once held each digest; `text_of` reads a version.
    """
    at_path = {arrival.path: arrival for arrival in arrivals}
    free = {departure.id: departure for departure in departures}
    by_version, by_path, namesakes = defaultdict(list), defaultdict(list), defaultdict(list)
    for departure in departures:
        by_version[departure.version].append(departure)
        by_path[departure.path].append(departure)
        namesakes[departure.version, basename(departure.path)].append(departure)
    originals = {departure.path for departure in departures if not departure.is_copy}
    copies = {departure.path for departure in departures} - originals
    matched: dict[str, int] = {}

    def take(arrival: Arrival, options: Sequence[Departure]) -> None:
        options = [departure for departure in options if departure.id in free]
        if options and arrival.path not in matched:
            best = min(
                options, key=lambda d: (not _same_name(d, arrival), d.is_copy, d.long_gone, d.id)
            )
            matched[arrival.path] = free.pop(best.id).id

    def may_have_moved(departure: Departure, arrival: Arrival) -> bool:
        if departure.is_copy and arrival.path in originals:
            return False  # a copy that is moved over a note is that note's next text
        if arrival.is_copy and not departure.is_copy:
            return False  # a sync tool has set the note aside, and the winning text will follow
        if not (successor := at_path.get(departure.path)):
            return not departure.long_gone or arrival.is_telling or _same_name(departure, arrival)
        # Its path holds another text. That is an edit beside a backup, unless the text is
        # plainly another note's.
        return (
            arrival.is_telling
            and not arrival.is_copy
            and (
                successor.digest in by_version
                or _shared_words(arrival.text, successor.text.split()) < SHARE_KEPT_BY_AN_EDIT
            )
        )

    def take_mover(arrival: Arrival, options: Sequence[Departure]) -> None:
        if arrival.path not in matched:
            movers = [d for d in options if may_have_moved(d, arrival)]
            # A copy whose original has gone, and is nowhere else, is that note under a new name.
            take(arrival, [d for d in movers if not (d.is_copy and arrival.path in copies)])

    # By name first, since a folder that moves may hold thousands of notes with one text.
    for arrival in arrivals:
        take_mover(arrival, namesakes.get((arrival.digest, basename(arrival.path)), ()))
    for arrival in sorted(arrivals, key=lambda arrival: arrival.path in copies):
        take_mover(arrival, by_version.get(arrival.digest, ()))
    for arrival in arrivals:
        take(arrival, by_path.get(arrival.path, ()))
    for arrival in arrivals:
        earlier = [free[i] for i in earlier_owners.get(arrival.digest, ()) if i in free]
        if earlier and arrival.is_telling and not arrival.is_copy:
            take(arrival, earlier)
    vanished = [d for d in free.values() if d.version and (d.id in lately_gone or not d.long_gone)]
    unmatched = [a for a in arrivals if a.path not in matched] if vanished else []
    for arrival, departure in renamed_and_edited(unmatched, vanished, text_of):
        take(arrival, [departure])
    return matched


def renamed_and_edited(
    arrivals: Sequence[Arrival], vanished: Sequence[Departure], text_of: Callable[[str], str]
) -> list[tuple[Arrival, Departure]]:
    """Pairs that share most of their statements, the closest first."""
    holders: dict[str, list[Departure]] = defaultdict(list)
    sizes = {}
    vocabulary = {word for arrival in arrivals for word in arrival.text.split()}
    for departure in vanished if arrivals else ():
        text = text_of(departure.version or "")
        if departure.long_gone and _shared_words(text, vocabulary) < SHARE_KEPT_BY_AN_EDIT:
            continue  # or each new note would have all that were deleted today parsed again
        wordings = _wordings(departure.path, text)
        sizes[departure] = sum(map(len, wordings))
        for words in wordings:
            holders[words].append(departure)
    pairs = []
    for arrival in arrivals:
        if arrival.is_copy or not arrival.is_telling:
            continue
        wordings = _wordings(arrival.path, arrival.text)
        shared: Counter[Departure] = Counter()
        for words in wordings:
            if len(holders[words]) < _BOILERPLATE_NOTES:
                shared.update(dict.fromkeys(holders[words], len(words)))
        own_size = sum(map(len, wordings))
        for departure, size in shared.items():
            if (share := size / max(sizes[departure], own_size, 1)) >= SHARE_KEPT_BY_A_RENAME:
                pairs.append((share, arrival, departure))
    return [(arrival, departure) for _, arrival, departure in sorted(pairs, key=lambda p: -p[0])]


def _wordings(path: str, text: str) -> set[str]:
    return {statement.words for statement in parsed(path, text).statements}


def _same_name(departure: Departure, arrival: Arrival) -> bool:
    return basename(departure.path) == basename(arrival.path)


def _shared_words(text: str, others: Collection[str]) -> float:
    words = set(text.split())
    return len(words.intersection(others)) / max(len(words), 1)
