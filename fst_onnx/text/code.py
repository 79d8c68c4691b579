"""Tell a line of code from a line of prose."""

import re

# The long patterns are compiled on first use, which keeps start-up short.
_STATEMENT = r"""(?x) \s*(?:
        (?: import\ [\w.]+ (?:\ as\ \w+)? | from\ [\w.]+\ import\ [\w.,\ *]+ ) ;? \s*$
      | (?:async\ )? (?:def|function|func|fn)\ \w+\(
      | class\ [A-Z]\w* (?: \([\w.,\ ]*\) )? \ ?[:{] \s*$
      | (?: var | let | const )\ \w+\ ?=
      | (?: return | break | continue ) (?:\ \S+)? ; \s*$
      | for\ \w+ (?:,\ \w+)? \ in\ \S+: \s*$
      | \#(?: include\ ?[<"] | define\ [A-Z_]{2} | !/ )
      | (?: >>> | \$ )\ [a-z]\w*[\ (.]
      | (?: sudo | npm | apt-get | pip3?(?=\ (?:un)?install) | docker(?=\ (?:run|build|pull))
          | git(?=\ (?:add|clone|commit|checkout|push|pull|merge|reset)) )\ [a-z-]
      | SELECT\ .{1,200}?\ FROM\ [a-z_] | (?: INSERT\ INTO | DELETE\ FROM | \w+\ TABLE )\ [a-z_]
      | UPDATE\ [a-z_]+\ SET\s
      | [a-z_][\w.\[\]]*\ [-+*/]?=\ (?: \S+ (?:\ [-+*/%]\ \S+)* ) \s*$
      | [a-z_][\w.]*\( (?! e?s\) ) .{0,300} \);? \s*$
      | "[^"]{1,80}":\ ?(?: "[^"]*", | [\d.]+,? | [\[{] | true,? | false,? | null,? ) \s*$
    )"""
_SYMBOL = r"""(?x)
    [{}] | (?<=[)\]]); | \w\( (?!e?s\)) | \w\[(?![\d,\ ]+\]) | \(\) | [=!<>+]= | [=-]> | \+\+
    | && | \|\| | \w::\w | (?<![<>=!:;])=(?![=()]) | ":\ ?["\d\[{] | ;\s*} | \ --?[a-z]"""
_STRING = re.compile(r'(?<=["])[^"]{1,500}(?="\s*[,:;)\]}])')
_PHRASE = re.compile(r"(?<!\S)(?:(?:[^\W\d_]+[,']? ){5}|[a-z]+ [a-z]+[.!?]\s*$)")
_BLANK = re.compile(r"{{? ?\w+ ?}}?")  # As in a form letter: "Dear {name}".


def is_code(line: str) -> bool:
    """Whether a line is a statement, or thick with symbols and has no run of plain words."""
    if re.match(_STATEMENT, line):
        return True
    bare = _BLANK.sub("x", _STRING.sub("", line))
    symbols = re.findall(_SYMBOL, bare)
    # One kind of symbol alone is often shorthand: "pros = price, cons = size".
    is_thick = len(set(symbols)) > 1 and 3 * len(symbols) >= len(bare.split())
    return is_thick and not _PHRASE.search(bare)
