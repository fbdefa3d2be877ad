"""Code to compare, and short ways to compare it."""

import random
import textwrap

from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._core.chunks import File
from clonegraph._match.scorer import is_match, score

TOTAL = """\
def total(cart, region):
    amount = 0
    for item in cart.items:
        if item.quantity > 0:
            amount += item.price * item.quantity
    rate = lookup_tax(region, 16)
    log.info("total for %s", region)
    return round(amount * (1 + rate), 2)
"""
FETCH = """\
def fetch(url, retries):
    while retries:
        try:
            with connect(url, timeout=30) as response:
                return json.loads(response.read().decode("utf-8"))
        except OSError as error:
            retries -= 1
            warn(f"retrying {url}: {error}")
    raise Unreachable(url)
"""
WALK = """\
def walk(graph, start):
    seen, queue = {start}, deque([start])
    while queue:
        node = queue.popleft()
        yield node
        fresh = [n for n in graph.neighbours(node) if n not in seen]
        seen.update(fresh)
        queue.extend(sorted(fresh))
"""
RENDER = """\
def render(rows, width):
    assert width >= len(HEADER), "too narrow"
    lines = [HEADER.center(width, "=")]
    lines += ["|".join(str(cell).ljust(width // len(row)) for cell in row) for row in rows]
    print(*lines, sep=NEWLINE, file=sys.stderr)
"""


def in_class(name, *functions):
    return f"class {name}:\n" + textwrap.indent("\n".join(functions), "    ")


def file_of(code, language="python", path=""):
    analysis = analyze(AnalysisJob(code.encode(), language))
    return File(bundle="", repository="", path=path, analysis=analysis, read=code.encode)


def analysed(code, language="python"):
    """The chunks of a text that parses."""
    file = file_of(code, language)
    assert not file.has_errors, code
    return file.chunks


def first(code, language="python", kinds=("function", "method")):
    return next(chunk for chunk in analysed(code, language) if chunk.fragment.kind in kinds)


def near_score(a, b, threshold):
    """The score of a match by the near scorer alone, or None."""
    return score(a.span, b.span) if is_match(a.span, b.span, threshold) else None


_SHAPES = (
    "{v} = {f}({w}, {n})",
    "{v}.{f}({w}.{g})",
    "if {v} > {n}:\n        {f}({w})",
    "for {v} in {f}({w}):\n        {w}.{g} += {v}",
    "{v} = [{f}(x) for x in {w} if x.{g}]",
    "assert {f}({v}) != {w}[{n}]",
    "while not {v}.{f}():\n        {w} -= {n}",
    "{v}, {w} = {w}.{g}, {f}(*{v})",
)


def statement(rng, names=400):
    f, g = (f"name{rng.randrange(names)}" for _ in range(2))
    v, w = rng.sample("abcde", 2)
    return rng.choice(_SHAPES).format(f=f, g=g, v=v, w=w, n=rng.randrange(9))


def function(name, statements):
    return f"def {name}(a, b):\n" + "".join(f"    {line}\n" for line in statements)


def families(seed, sizes):
    """Functions in families of these sizes, each edited from an earlier one of its family."""
    rng = random.Random(seed)
    functions = []
    for size in sizes:
        family = [[statement(rng) for _ in range(rng.randint(6, 14))]]
        while len(family) < size:
            body = list(rng.choice(family))
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(body))
                body[at : at + rng.randint(0, 1)] = [statement(rng)] * rng.randint(len(body) < 6, 1)
            family.append(body)
        functions += family
    rng.shuffle(functions)
    return [function(f"f{number}", body) for number, body in enumerate(functions)]
