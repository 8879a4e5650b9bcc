"""Sentence boundaries, found from the text alone.

A false boundary hides the pairs that cross it, while a missed one only widens a window, so doubt means no boundary.
"""

import re

_OPENERS = (
    "The|An?|He|She|It|They|We|His|Her|Its|Their|Our|This|That|These|Those|There|But|However|In|On|At|As|After|When|If"
    "|Another|Among|Although|Both|By|During|Meanwhile|Since|Some|While"
)
_US_STATES = (
    "Ala|Ariz|Ark|Calif|Colo|Conn|Del|Fla|Ga|Ill|Ind|Kans?|Ky|La|Md|Mass|Mich|Minn|Miss|Mo|Mont|Neb|Nev|Okla|Ore|Pa"
    r"|Tenn|Tex|Va|Vt|Wash|Wis|Wyo|N\.[CDHJMY]|S\.[CD]|D\.C|R\.I|W\.Va"
)
# Tokenised text sets closing marks apart, and may spell a quote as two apostrophes.
_CLOSERS = "[\"'\u201d\u2019)\\]\u300d\u300f\uff09]*(?: ' ?'| ;| \\))*"
_OTHER_STOP = "[\u3002\uff01\uff1f\u0964]"
_OPENING_MARKS = "[\"'`\u201c\u2018(\\[\\s]{0,6}"

_AFTER_STOP = re.compile(rf"(?P<stop>[.!?]){_CLOSERS}\s+(?={_OPENING_MARKS}(?P<next>\w+))")
# A heading has no stop: it ends in a line break, capitals, a number or a bracket. What follows must not be a title.
_NOT_A_TITLE = rf"(?=(?!A )(?:{_OPENERS}) (?!(?:of|de|in|and|or) )(?:[a-z]|\d{{4}} ?,))"
# Each starts with a rare character, as `re` can then skip ahead to it. Joined into one, they take four times as long.
_CERTAIN = [
    re.compile(pattern)
    for pattern in (
        rf"{_OTHER_STOP}{_OTHER_STOP}*{_CLOSERS}\s*",
        rf"\n(?:[^\S\n]*\n\s*|(?:(?<=\w\n)|(?<=\w\r\n))\s*{_NOT_A_TITLE})",
        rf"[A-Z\d)](?:(?<=[A-Z]{{2}})|(?<![A-Z])) +{_NOT_A_TITLE}",
        # Within a sentence, "Dayton, Ky." goes on with a comma or in lower case.
        rf", ?(?:{_US_STATES}) ?\.\s+(?={_OPENING_MARKS}[A-Z])",
        rf"\( ?(?:AP|AFP|UPI|Reuters) ?\)\s+(?={_OPENING_MARKS}[A-Z])",
    )
]
_LAST_WORD = re.compile(r"([\w.]*)( ?)\Z")
_NEVER_LAST = re.compile(
    "mrs?|ms|messrs|dr|prof|rev|hon|gen|col|maj|capt|cmdr|adm|lt|lieut|sgt|gov|sens?|reps?|pres|sec|amb|atty|supt"
    r"|insp|det|st|ste|mt|ft|vs?|cf|e\.g|i\.e|viz",
    re.IGNORECASE,
)
_ABBREVIATION = re.compile(
    r"[^\W\d]|.*\..*|[b-df-hj-np-tv-xz]+|inc|corp|co|cos|bros|assn|dept|univ|inst|ave|no|nos|vol|fig|figs|eq|ed|eds|al"
    f"|etc|approx|est|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|{_US_STATES}",
    re.IGNORECASE,
)
_OPENER = re.compile(_OPENERS)


def sentence_starts(text: str) -> list[int]:
    """The character offset of each sentence, beginning with 0."""
    found = [match.end() for match in _AFTER_STOP.finditer(text) if _ends_sentence(text, match)]
    found += [match.end() for pattern in _CERTAIN for match in pattern.finditer(text)]
    return [0, *sorted(set(found) - {len(text)})] if found else [0]


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    following = match["next"]
    if following[0].islower() or following[0].isdigit():
        return False
    before = _LAST_WORD.search(text[max(0, match.start() - 20) : match.start()])
    word, gap = before.groups() if before else ("", "")
    if match["stop"] != ".":
        # Names and titles end in these marks too: Yahoo! Japan.
        return word.islower() or bool(_OPENER.fullmatch(following))
    if match[0].rstrip().endswith((";", "' '", "''")):
        return True
    if not gap and _NEVER_LAST.fullmatch(word):
        return False
    return not _ABBREVIATION.fullmatch(word) or bool(_OPENER.fullmatch(following))
