"""Results as one offline web page, or as a fragment for a notebook.

HTML's closing tags are optional, so the page is whole after any item and can be added to.
"""

import base64
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from html import escape
from importlib.resources import files

from ..lexicon.inventory import Inventory
from ..results import Bounds, Element, Frame, Result, Span
from .base import WriteOptions, Writer

_CONTEXT = 300  # Characters shown around a frame, so that an endless sentence is not repeated.


def writer(options: WriteOptions) -> Writer[Result]:
    inventory = Inventory.load(options.model_folder)
    script = _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    data = json.dumps(inventory.definitions, ensure_ascii=False).replace("<", "\\u003c")
    head = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Frames</title>
<style>{_asset("page.css")}</style>
<script type="application/json" id="definitions">{data}</script>
<script>{script}</script>
<body class="fst fst-page">
<header><label>Frame <select id="filter"><option value="">All frames</select></label>
<output id="count"></output>
<small>Click a frame's name for its definition. Frames: {escape(inventory.credit)}.</small></header>
"""
    return Writer(_article, head)


def fragment(result: Result) -> str:
    article = "".join(_article(result))
    return f'<style>{_asset("page.css")}</style><div class="fst">{article}</div>'


@cache
def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _article(result: Result) -> Iterator[str]:
    names = filter(None, [result.source_file, str(result.id)])
    label = " · ".join([*names, *(f"{key}: {value}" for key, value in result.columns.items())])
    yield f'<article><p class="id">{escape(label)}</p>'
    for bounds, frames in result.by_sentence():
        yield f'<section><p class="sentence">{escape(result.text[slice(*bounds)])}</p>'
        yield f"<small>Skipped: {bounds.skipped}</small>" if bounds.skipped else ""
        yield from (_frame(result.text, bounds, frame) for frame in frames)
        yield "</section>"
    yield "</article>\n"


def _frame(text: str, bounds: Bounds, frame: Frame) -> str:
    def part(start: int, end: int) -> str:
        pieces = []
        for span in frame.spans:
            if (first := max(span.start, start)) < (last := min(span.end, end)):
                pieces += [escape(text[start:first]), f"<b>{escape(text[first:last])}</b>"]
                start = last
        return "".join(pieces) + escape(text[start:end])

    spanned: list[Span | Element] = [*frame.spans, *frame.elements]
    edges = [edge for span in spanned for edge in (span.start, span.end)]
    at, stop = max(bounds.start, min(edges) - _CONTEXT), min(bounds.end, max(edges) + _CONTEXT)
    spans = ["… " * (at > bounds.start)]
    for element in frame.elements:
        kind = "core" if element.core else "other"
        spans.append(part(at, element.start))
        spans.append(f'<mark class="{kind}">{part(element.start, element.end)}')
        spans.append(f"<small>{escape(element.name)}</small></mark>")
        at = element.end
    spans.append(part(at, stop) + " …" * (stop < bounds.end))
    name, unit = escape(frame.name), escape(frame.lexical_unit or "")
    return (
        f'<div class="frame" data-frame="{name}"><div><button>{name}</button>'
        f"<small>{unit} {frame.score:.2f}</small></div><p>{''.join(spans)}</p></div>"
    )
