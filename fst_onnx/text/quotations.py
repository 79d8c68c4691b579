"""Find the quotations and brackets that a sentence may have to be kept whole around."""

import re
from collections.abc import Iterator

_MARK = re.compile(
    r"""(?P<double> [“«] | `` | (?<![^\s(\[:—-])"(?=[^\s.,;)]) )
    | (?P<double_end> [”»] | '' | (?<=\S)" )
    | (?P<either> " )
    | (?P<single> (?<![^\s(:])['‘](?=[A-Z]) ) | (?P<single_end> (?<=[,.!?])['’](?!\w) )
    | (?P<bracket> (?<![:;=-])\( ) | (?P<bracket_end> (?<![:;=-])\) )""",
    re.VERBOSE,
)
_SAYING = """add admit announce answer argue ask beg bellow call complain continue cr(?:y|ie) demand
    [ei]nquire exclaim explain gasp growl hiss insist laugh murmur mutter plead post protest remark
    repeat repl(?:y|ie) respond retort roar sai say scream shout sigh snap sob tell tol tweet warn
    whisper wonder write wrote yell""".split()
_SPEAKER = re.compile(
    rf"""\s+ (?: (?:[\w'’-]+|[DM]rs?\.),?\s+ ){{1,5}}? (?:{"|".join(_SAYING)}) (?:s|d|[a-z]?ed)? \b
    (?P<rest> \s*[.,] (?!\s*["“]) | \s+\w+ly\b )? (?! \s+(?:that|nothing|whether|if)\b )""",
    re.VERBOSE,
)
_GOES_ON = re.compile(r"\s*[,;]|\s+[a-z]")
_LONGEST = 700  # Characters. A model could not read a longer one in one window with its speaker.


def enclosed(text: str) -> Iterator[tuple[int, int]]:
    """Each span from an opening mark to its closing one. A mark with no partner is passed over."""
    opened: dict[str, int] = {}
    for mark in _MARK.finditer(text):
        kind, _, closes = str(mark.lastgroup).partition("_")
        if kind == "either":  # In tokenised text, a quotation mark has a space on both sides.
            kind, closes = "double", "end" * ("double" in opened)
        if not closes:
            opened[kind] = mark.start()
        elif kind in opened and mark.end() - (start := opened.pop(kind)) <= _LONGEST:
            yield start, mark.end()


def speaker_follows(text: str, end: int) -> bool:
    """Whether the sentence goes on after the quotation that ends at `end`."""
    last = text[max(end - 4, 0) : end].rstrip("\"'”’» ")[-1:]
    if last == ")":
        return False
    if last == "," or _GOES_ON.match(text, end):
        return True
    speaker = _SPEAKER.match(text, end, end + 200)
    return bool(speaker and (last != "." or speaker["rest"]))
