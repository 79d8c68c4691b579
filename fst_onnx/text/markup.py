"""Find what a text holds besides prose: markup, addresses, paths and code."""

import re
from collections.abc import Iterator

import regex

from .code import is_code
from .edits import Edit, Edited

OPAQUE = "xyz.com"
"""The word that the models read in place of an address, a path or code. It is never a trigger."""

_BLOCKS = (
    "article|blockquote|body|d[dlt]|div|h[1-6r]|head|html|li|[ou]l|p|section|t[dhr]|table|title"
)
_INLINE = "a|b|big|center|em|font|i|img|s|small|span|strong|su[bp]|u"
# None is also a common word, which a missing space could put after a full stop.
_ENDINGS = """ai app au biz ca co com de dev edu eu fr gov info io net org ru tv uk
    cfg cpp css csv dll docx? exe gif gz html? ini jar java jpe?g js jsonl? md mp[34] pdf php png
    pptx? py rb rs sh sql svg toml tsv txt wav xlsx? xml ya?ml zip""".split()
# It is compiled on first use, which most prose never comes to.
_MARKUP = rf"""(?xm)
    (?(DEFINE)
        (?<lt> < | &lt; ) (?<gt> > | &gt; )
        (?<rest> (?: \s[\w:\s-]{{,60}}= (?: (?!&gt;)[^<>] ){{,2000}}+ | \s?/? ) (?&gt) )
        (?<tail> (?: [^\s<>"“”()\[\]`] | \([^\s<>()]{{,200}}\) )* (?<![.,;:!?'’*_]) )
    )
      (?<code> ^[\ \t]*+ (?<fence>```|~~~(?=\ ?[a-z])) [^`\n]{{,200}}+ \n (?s:.*?) (?P=fence)
        | <pre (?&rest) (?s:.*?) (?: </pre> | \Z ) )
    | (?<gap> <(?<raw>(?i:script|style)) (?&rest) (?s:.*?) (?: </(?P=raw)> | \Z ) )
    | (?<paragraph> (?&lt) /? (?i:{_BLOCKS}) (?&rest) )
    | (?<line> (?&lt) (?i:br) (?&rest) )
    | (?<opaque> <code (?&rest) [^<]{{1,2000}}+ </code> | <[A-Z][A-Z_\d]{{2,30}}> )
    | (?<gap> (?&lt) /? (?: (?i:{_INLINE}) | [a-z][\w:-]{{,40}}+ ) (?&rest)
        | <!-- (?s:.*?) (?: --> | \Z ) | <[!?][a-zA-Z] [^<>]{{,500}}+ >
        | \[ /? (?: [biu] | code | color | img | quote | size | url ) (?: =[^\[\]]{{,500}}+ )? \]
        | !\[ [^\[\]]{{,200}}+ \]\( [^()]{{,2000}}+ \)
        | \x1b\[[\d;]*+m )
    | (?<nothing> ^ (?: >\ ? ){{1,2}}+ (?!>)  # The marks of a quoted message.
        | \[ (?= [^\[\]]{{1,300}}+ \](?&link) )
        | \] (?<link> \( (?=[^\s()]*[./\#]) (?&tail) /? (?:\ "[^"]{{,200}}")? \) ) )
    | (?<opaque>
          (?<![\w`]) (?<ticks>`|```) (?![\s`]) [^`\n]{{1,500}}+ (?<!\s) (?P=ticks) (?![\w`])
        | (?<![\w/\\.@+-]) (?:
              (?: [a-zA-Z]{{2,10}}+:// | (?i:www)\. | mailto: | doi: ) (?&tail)
            | [\w.+-]{{,64}}+ @ \w[\w-]*+ (?: \.[\w-]+ )*+
            | (?: [a-zA-Z]:\\ | \\\\ | %\w+%\\ ) (?: [\w.()$-]++ (?:\ [\w.()-]++){{,2}} \\ )*+
              (?&tail)
            | (?: [a-zA-Z]:/ | ~/ | \.\.?/ | /[\w.-]++/ ) (?=[\w.]) (?&tail)
            | (?: [\w-]++ [./\\] ){{1,12}} (?<=\.) (?:{"|".join(_ENDINGS)}) \b
              (?: [/?:]\w (?&tail) )?
            | [a-zA-Z_][\w.]*+ (?: \(\) | (?<=[a-z][._][a-z]\w+) \([^()\n]{{,200}}+\) )
        )
        | {{{{ [^{{}}]{{,200}}+ }}}} | \\[a-z]++{{ [^{{}}]{{,200}}+ }} )
    """
_READINGS = {"code": f"\n\n{OPAQUE}\n\n", "paragraph": "\n\n", "line": "\n", "gap": " "}
_READINGS |= {"opaque": OPAQUE, "nothing": ""}
# Most prose has none of these, and is spared the searches.
_SIGN = re.compile(r"[<\[\]{@/\\\x1b]|&lt;|`(?![`\s])|```|~~~|\w\(|\w\.[a-z]|doi:|(?<![^\r\n])>")
_LINE = re.compile(r"[^\r\n]+")
_CODE_SIGN = re.compile(r"[={}#$>_]|\w[(\[]|[:;,\[]\s*$| -|^\s*[a-z]|[A-Z]{4}")


def markup_edits(text: str) -> Iterator[Edit]:
    """In order, what to read in place of each part that is not prose."""
    if _SIGN.search(text):
        for found in regex.finditer(_MARKUP, text):
            reading = next(new for kind, new in _READINGS.items() if found[kind] is not None)
            yield Edit(*found.span(), reading)


def code_edits(mended: Edited) -> Iterator[Edit]:
    """An edit to the source for each line that is code, even with its markup taken out."""
    for line in _LINE.finditer(mended.text):
        if _CODE_SIGN.search(line[0]) and is_code(line[0]):
            yield Edit(*mended.back(*line.span()), _READINGS["code"])
