"""The scripts and styles of HTML pages and of Vue, Svelte and Astro components."""

import re
from collections.abc import Iterator

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.embedded.region import Region, host_piece

MARKUP = "<markup>"  # the label of all that is neither script nor style

# Comments and other tags are matched too, since a `<script>` inside one is none.
_ELEMENT = re.compile(
    rb"""<!-- .*? (?:-->|\Z)
    | <(?P<tag>script|style)(?=[\s>]) (?P<attributes>(?:[^>"']++|"[^"]*+"|'[^']*+')*+) (?<!/)>
      (?P<body>.*?) (?=</(?P=tag)\s*>|\Z)
    | <[a-z] (?:[^<>"']++|"[^"]*+"|'[^']*+')*+ >""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_FRONT_MATTER = re.compile(rb"\s*---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_SCRIPT_TYPES = {"module": "js", "babel": "js", "ecmascript": "js", "importmap": "json"}
_TEMPLATE_TYPE = re.compile("template|html|tmpl|handlebars")


def page_regions(text: SourceText) -> Iterator[Region]:
    return _regions(text.utf8, 0, "javascript")


def astro_regions(text: SourceText) -> Iterator[Region]:
    front = _FRONT_MATTER.match(text.utf8)
    if front:
        yield Region("typescript", [host_piece(text.utf8, *front.span(1))])
    yield from _regions(text.utf8, front.end() if front else 0, "typescript")


def _regions(source: bytes, position: int, usual_script: str) -> Iterator[Region]:
    for element in _ELEMENT.finditer(source, position):
        if element["tag"] and element["body"].strip():
            usual = "css" if element["tag"].lower() == b"style" else usual_script
            start, end = element.span("body")
            yield Region(MARKUP, [host_piece(source, position, start)])
            label = _label(element["attributes"].decode().lower()) or usual
            yield Region(label, [host_piece(source, start, end)])
            position = end
    yield Region(MARKUP, [host_piece(source, position, len(source))])


def _label(attributes: str) -> str:
    """`ts` for `lang="ts"`, and `json` for `type="application/ld+json"`."""
    values = {name: "".join(value) for name, *value in _ATTRIBUTE.findall(attributes)}
    named: str = values.get("lang") or values.get("type", "").partition(";")[0]
    if _TEMPLATE_TYPE.search(named):
        return MARKUP
    label = re.split(r"/(?:x-)?|\+", named.strip())[-1]
    return _SCRIPT_TYPES.get(label, label)
