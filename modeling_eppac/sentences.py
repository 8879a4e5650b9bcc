"""Sentence boundaries, found from the text alone.

A false boundary hides the pairs that cross it, while a missed one only widens a window, so doubt means no boundary.
"""

import re

_CLOSERS = "[\"'\u201d\u2019)\\]\u300d\u300f\uff09]*"
_POSSIBLE_BOUNDARY = re.compile(
    rf"(?P<stop>[.!?]){_CLOSERS}\s+(?=[\"'`\u201c\u2018(\[\s]{{0,6}}(?P<next>\w+))"
    rf"|[\u3002\uff01\uff1f\u0964]+{_CLOSERS}\s*|\n[^\S\n]*\n\s*"
)
_LAST_WORD = re.compile(r"([\w.]*)( ?)\Z")
_NEVER_LAST = re.compile(
    "mrs?|ms|messrs|dr|prof|rev|hon|gen|col|maj|capt|cmdr|adm|lt|lieut|sgt|gov|sens?|reps?|pres|sec|amb|atty|supt"
    "|insp|det|st|ste|mt|ft|vs?|cf|e\\.g|i\\.e|viz",
    re.IGNORECASE,
)
_ABBREVIATION = re.compile(
    r"[^\W\d]|.*\..*|[b-df-hj-np-tv-xz]+|inc|corp|co|cos|bros|assn|dept|univ|inst|ave|no|nos|vol|fig|figs|eq|ed|eds|al"
    "|etc|approx|est|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ala|ariz|ark|calif|colo|conn|del|fla|ga|ill|ind|kans?"
    "|ky|la|mass|mich|minn|miss|mo|mont|neb|nev|okla|ore|pa|tenn|tex|va|wash|wis|wyo",
    re.IGNORECASE,
)
_OPENER = re.compile(
    "The|An?|He|She|It|They|We|His|Her|Its|Their|Our|This|That|These|Those|There|But|However|In|On|At|As|After|When|If"
)


def sentence_starts(text: str) -> list[int]:
    """The character offset of each sentence, beginning with 0."""
    found = [match.end() for match in _POSSIBLE_BOUNDARY.finditer(text) if _is_boundary(text, match)]
    return [0, *(start for start in found if start < len(text))]


def _is_boundary(text: str, match: re.Match[str]) -> bool:
    if match["stop"] is None or match[0].count("\n") > 1:
        return True
    following = match["next"]
    if following[0].islower() or following[0].isdigit():
        return False
    before = _LAST_WORD.search(text[max(0, match.start() - 20) : match.start()])
    word, gap = before.groups() if before else ("", "")
    if match["stop"] != ".":
        # Names and titles end in these marks too: Yahoo! Japan.
        return word.islower() or bool(_OPENER.fullmatch(following))
    if not gap and _NEVER_LAST.fullmatch(word):
        return False
    return not _ABBREVIATION.fullmatch(word) or bool(_OPENER.fullmatch(following))
