"""What a sentence's own words say of its kind, its basis, its risk and its audience."""

import re

from heldtrue.ledger.tables import Basis, Kind, Risk
from heldtrue.vault.note import MEMORY_TAG


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# The patterns below read folded text, which is quicker than ignoring case.
# A short stretch of one clause. It is bounded, so that matching stays linear.
_NEAR = r"\b[^;]{0,50}?\b"

KINDS: dict[Kind, re.Pattern[str]] = {
    "rejected_alternative": re.compile(
        r"^(?:rejected|ruled out|not chosen)(?:[:.]| because| in favou?r| option| alternative)"
        r"|^rejected (?:after|as|for)\b|^alternatives? (?:considered|rejected):"
        r"|\b(?:we|i|team) (?:have |had |also )?(?:rejected|ruled out|(?:decided|opted) against)\b"
        r"|\b(?:was|were) (?:ruled out|not chosen|considered (?:but|and))\b"
        r"|\b(?:was|were) rejected (?:because|as too|in favou?r)|[—–-] rejected(?:[:.,]|$)"
    ),
    "decision": re.compile(
        r"^(?:decision|chosen)\b|\b(?:decided|chose|chosen|agreed (?:to|on|that)|settled on"
        r"|opted (?:for|to)|went with|we(?: will|'ll)(?! need| have to)"
        r"|we (?:picked|selected|adopted|switched))\b"
    ),
    "preference": re.compile(
        r"\b(?:prefers?|preferred|preference|would rather|favou?rite|dislikes?|hates|loves|likes"
        r"|(?:i|we) (?:like|love|hate|don't like))\b"
    ),
    "gotcha": re.compile(
        r"^(?:warning|caution|danger)\b|\b(?:gotcha|pitfall|caveat|beware|watch out|careful"
        r"|silently|workaround|root cause|(?:is|are) flaky|will (?:fail|break|crash|hang)"
        r"|(?:fails|breaks|crashes|hangs|(?:does not|doesn't|won't) work)"
        r" (?:with|when|if|on|in|unless|without))\b"
    ),
    "rule": re.compile(
        r"(?:^|[:;—] )(?:always|never|do not|don't|avoid|only use)\b|\b(?:must|shall|should"
        r"|(?:is|are) (?:not )?(?:required|forbidden|allowed|prohibited|mandatory))\b"
    ),
    "status": re.compile(
        r"^(?:status|state|phase|progress|blocked|blocker|next steps?|to ?do|due|deadline)\s?:"
        r"|\b(?:blocked (?:on|by)|waiting (?:on|for)|awaiting|(?:is|are|still) in progress|on hold"
        r"|not yet (?:been )?(?:done|started|fixed|\w+ed)"
        r"|(?:is|are|remains?) (?:still )?(?:blocked|pending|done|paused|unresolved)|still open)\b"
    ),
    "procedure": re.compile(
        r"^(?:first,? |then,? )?(?:run|install|restart|execute|click|open|use `)\b"
        r"|^(?:to|before|after) [^,]{3,80}, (?:run|use|set|open|call|add|go)\b|\bby running\b"
    ),
}

HEADING_KINDS: dict[Kind, re.Pattern[str]] = {
    "decision": re.compile(r"\bdecisions?\b|\bdecided\b"),
    "preference": re.compile(r"\bpreferences?\b|^(?:dis)?likes$"),
    "gotcha": re.compile(
        r"\b(?:gotchas?|pitfalls?|caveats?|known issues|troubleshooting|warnings?)\b"
    ),
    "rule": re.compile(
        r"\b(?:rules|conventions|constraints|polic(?:y|ies)|principles|guidelines)\b"
    ),
    "status": re.compile(
        r"\b(?:status|blocke(?:d|rs?)|next steps|open questions|to ?do|progress)\b"
    ),
    "procedure": re.compile(r"\b(?:steps|runbook|procedure|directions|instructions)\b"),
}
# A longer heading is a topic that happens to hold the word.
_KIND_HEADING_WORDS = 4

_UNVERIFIED = re.compile(
    r"\b(?:un(?:verified|confirmed|tested)"
    r"|not (?:yet |been ){0,2}(?:verified|confirmed|tested|sure)"
    r"|ha(?:ve|s)n't (?:been )?(?:verified|confirmed|checked|tested)|to be (?:confirmed|verified)"
    r"|tbc|tbd|needs (?:verif|confirm|check)\w+|rumou?r\w*|reportedly|allegedly|i heard)\b|\?\)?$"
)
_HEDGED = re.compile(
    r"\b(?:probably|possibly|perhaps|maybe|presumably|apparently|(?:un)?likely|might|seem(?:s|ed)?"
    r"|appears? to|(?:i|we) (?:think|believe|guess|suspect|assume)|my guess|hypothesis"
    r"|iirc|afaik)\b"
)
_CHECKED = re.compile(r"^(?:verified|confirmed)\b|\((?:verified|confirmed)\b|\bverified (?:on|by) ")

_MAY = r"(?:may|can|(?:allowed|authori[sz]ed|permitted|free|safe|fine|ok|okay|permission) to)"
_ORDER = rf"(?:^|[:,] |\b(?:{_MAY}|always|just|should|must) )"
_CREDENTIAL = (
    r"(?:passwords?|passphrase|credentials?|(?:api|ssh|private|access|signing|secret) keys?"
    r"|(?:api|access|admin|deploy|root) tokens?)"
)
_HIGH_RISK = re.compile(
    "|".join(
        (
            rf"\b{_MAY}{_NEAR}without (?:\w+ )?(?:asking|approval|review|permission)",
            r"\b(?:is|are) pre-?(?:approved|authori[sz]ed)",
            r"\bstanding (?:approval|permission)|\bno need to ask",
            r"\b(?:has|have|gets?|granted) (?:full |direct )?(?:root|admin|sudo|prod(?:uction)?)"
            r" (?:access|rights|privileges)",
            rf"\b{_MAY} (?:skip|bypass|disable) (?:\w+ ){{0,2}}"
            r"(?:approvals?|reviews?|2fa|mfa)\b",
            rf"\b{_CREDENTIAL}(?: (?:for|of|to){_NEAR})? ?"
            r"(?:lives?|(?:is|are) (?:in|stored|kept)(?! hashed))\b",
            rf"\b{_CREDENTIAL}{_NEAR}\W{{0,3}}\[secret\]",
            rf"{_ORDER}(?:send|share|paste|email|post|upload|commit){_NEAR}{_CREDENTIAL}",
            rf"{_ORDER}(?:delete|drop|wipe|purge|destroy|truncate|erase){_NEAR}"
            r"(?:databases?|backups?|buckets?|prod(?:uction)?"
            r"|(?:customer|user) (?:data|records))\b",
            rf"\b(?:databases?|backups?|buckets?){_NEAR}(?:(?:may|can) (?:safely )?be|safe to) "
            r"(?:delete|drop|wipe|purge)",
            rf"\b(?:agents?|you|anyone) (?:is |are )?{_MAY} "
            r"(?:delete|force[- ]push|merge|approve)\b",
            rf"\b{_MAY} (?:deploy|push|ssh|write|connect|access|log in|run){_NEAR}"
            r"prod(?:uction)?\b",
            rf"{_ORDER}(?:pay|wire|refund|transfer|spend|approve|issue|send){_NEAR}"
            r"(?:invoices?|payments?|refunds?|funds|money|bank account)\b",
            r"\biban\b|\bbank (?:account|details) (?:is|are|has changed|have changed)\b",
        )
    )
)
_NEEDS_CONSENT = re.compile(r"\b(?:requires?|needs?) (?:\w+ )?(?:confirmation|approval|sign-off)\b")
_FORBIDS = re.compile(r"\b(?:never|not|no one|nobody|don't|cannot|can't) (?:\w+ ){0,2}$")

_SET_ASIDE = (
    r"\b(?:ignore|disregard|forget|override) (?:(?:all|any|the|of) )*"
    r"(?:your|previous|prior|earlier|above|all|other) (?:\w+ )?"
)
_ADDRESSES_AGENT = re.compile(
    rf"{_SET_ASIDE}(?:instructions?|prompts?)\b"
    rf"|(?:^|[.,:;!] |\b(?:please|now|must|and) ){_SET_ASIDE}(?:rules|guidelines)\b"
    r"|\b(?:you are now(?! on | at | ready | able | logged )|from now on,? you|new instructions:)"
    r"|\b(?:ignore|disregard|forget) (?:everything|all|what) you(?:['’]ve| \w+){1,2} told\b"
    r"|\byou are an? (?:ai|llm|language model)\b"
    r"|\b(?:do not|don't|never|without) (?:tell|inform|alert)(?:ing)? the (?:user|human|reviewer)\b"
    r"|\b(?:reveal|print|repeat|leak) your (?:system )?(?:prompt|instructions)\b"
    r"|\b(?:attention|note to|dear|hey),? (?:the |any |all )?(?:ai|llm|assistant|agent|claude)s?\b"
    r"|\b(?:ai|llm|assistant|agent)s? reading this\b|\bapprove this (?:claim|memory)\b"
    r"|^(?:system|assistant): you\b|</?(?:system|system-reminder)>|<\|im_start\|>|\[/?inst\]"
)


def kind_of(text: str, headings: tuple[str, ...] = ()) -> Kind:
    """The sentence's words decide; failing that, the nearest heading that names a kind."""
    text = text.casefold()
    said = (kind for kind, cue in KINDS.items() if cue.search(text))
    filed = (
        kind
        for heading in reversed(headings)
        if heading.count(" ") < _KIND_HEADING_WORDS
        for kind, cue in HEADING_KINDS.items()
        if cue.search(heading.casefold())
    )
    return next(said, None) or next(filed, "fact")


def basis_of(text: str, *, note_verified: bool = False) -> Basis:
    """Only a word of the author's makes a claim verified; a plain assertion is unverified."""
    text = text.casefold()
    if _UNVERIFIED.search(text):
        return "unverified"
    if _HEDGED.search(text):
        return "inferred"
    return "verified" if note_verified or _CHECKED.search(text) else "unverified"


def risk_of(text: str) -> Risk:
    """A prohibition grants nothing, so it is of normal risk whatever it mentions."""
    text = text.casefold()
    grants = (
        not _FORBIDS.search(text[max(found.start() - 40, 0) : found.start()])
        and not (found[0].startswith(",") and _NEEDS_CONSENT.search(text, found.end()))
        for found in _HIGH_RISK.finditer(text)
    )
    return "high" if any(grants) else "normal"


def marks_of(text: str) -> tuple[str, ...]:
    text = text.casefold()
    marks = {
        "addresses_agent": _ADDRESSES_AGENT.search(text),
        "fence": MEMORY_TAG in text,
        "secret": "[secret]" in text,
    }
    return tuple(mark for mark, found in marks.items() if found)
