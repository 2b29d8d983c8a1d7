"""Text as the keyword index sees it. Prompts are analysed here, and never parsed as queries."""

import re
import unicodedata

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from heldtrue.stop_words import STOP_WORDS

_WORDS = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(64))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.custom_stopword(list(STOP_WORDS)))
    .filter(Filter.stemmer("english"))
    .build()
)
WHOLE = TextAnalyzerBuilder(Tokenizer.whitespace()).build()

UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_HUMPED = re.compile(r"\b[A-Za-z0-9]{0,40}[a-z][A-Z][A-Za-z0-9]{0,40}")
_HAS_IDENTIFIER = re.compile(r"[\d_/\\@]|--|[.:]\w|[a-z][A-Z]")
_RUN = re.compile(r"[-#]{0,2}[A-Za-z0-9_][A-Za-z0-9_./:@#-]{0,120}")
_IS_IDENTIFIER = re.compile(r"^--|[_./:@]|[A-Za-z]-?\d|[a-z][A-Z]|\d[A-Za-z]")
_IS_PROSE = re.compile(r"e\.g|i\.e|and/or|\d+(?:st|nd|rd|th)|\d\.\d", re.IGNORECASE)
_IS_PATH = re.compile(r"/|\w\.[a-z]{1,4}$")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}|\d{7}")
_NUMBERED = re.compile(r"(?:#|\b(?:pr|mr|issue|ticket|pull|bug)s?[ /-]?)(\d{1,7})\b", re.IGNORECASE)
_TICKET = re.compile(r"\b[a-z]{2,10}-\d{1,7}\b")
_NAMES_ONE_THING = re.compile(
    r"#\d\d+|(?!(?:aes|ecma|fips|gpt|iso|pep|rfc|sha|top|utf)-)[a-z]{2,10}-\d{2,7}|[0-9a-f]{7}"
)
_JOINT = "␣"  # stands for the space in a path

# The stemmer leaves irregular forms apart from their verb or singular.
_IRREGULAR = """
begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, draw drew drawn, drive drove driven, eat ate eaten,
feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen,
get got gotten, give gave given, go went gone, grow grew grown, hide hid hidden, hold held,
keep kept, know knew known, lose lost, make made, mean meant, meet met, pay paid, run ran,
say said, see saw seen, sell sold, send sent, show shown, speak spoke spoken, spend spent,
take took taken, teach taught, tell told, think thought, throw threw thrown, win won,
write wrote written
"""
_BASE = {
    form: base for base, *forms in map(_WORDS.analyze, _IRREGULAR.split(",")) for form in forms
}


def stems(text: str) -> list[str]:
    """In order, with camelCase also in parts, and unspaced scripts as overlapping pairs."""
    if not text.isascii():
        text = UNSPACED.sub(_pairs, unicodedata.normalize("NFKC", text))
    if _HUMP.search(text):
        text += " " + _HUMP.sub(" ", " ".join(_HUMPED.findall(text)))
    return [_BASE.get(stem, stem) for stem in _WORDS.analyze(text)]


def terms(text: str) -> list[str]:
    return list(dict.fromkeys(stems(text)))


def identifiers(text: str) -> list[str]:
    """Paths, flags, hashes and ticket numbers, which must match whole."""
    if not _HAS_IDENTIFIER.search(text):
        return []
    found = [f"#{number}" for number in _NUMBERED.findall(text)]
    runs = [run.rstrip("./:@#-") for run in _RUN.findall(text.replace("\\", "/"))]
    for before, run in zip(["", *runs], runs, strict=False):
        if run.isalpha() and (run.islower() or run.istitle()):
            continue
        name = run.lower()
        if _HASH.fullmatch(name):
            found.append(name[:7])  # a short hash finds a long one
        elif _IS_IDENTIFIER.search(run) and not _IS_PROSE.fullmatch(run):
            found += [name, *_TICKET.findall(name)]
            if _IS_PATH.search(name):
                # Where a path with spaces begins cannot be told, so the word before comes too.
                found += [name.rpartition("/")[2], f"{before.lower()}{_JOINT}{name}".lstrip(_JOINT)]
    return list(dict.fromkeys(found))


def names_one_thing(identifier: str) -> bool:
    """A ticket, pull request or commit, unlike a file or flag that any project may have."""
    return _NAMES_ONE_THING.fullmatch(identifier) is not None


def _pairs(match: re.Match[str]) -> str:
    run = match.group()
    return " " + " ".join(run[i : i + 2] for i in range(max(len(run) - 1, 1))) + " "
