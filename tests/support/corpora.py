"""Seeded corpora in which functions have crowds of copies, nest and recurse."""

import random
import textwrap
from dataclasses import dataclass

CROWD = 53  # more than a page of `find`, and than the matches that `check` keeps for one chunk


@dataclass(frozen=True)
class Syntax:
    suffix: str
    function: str
    method: str
    class_: str
    comment: str
    returns: str
    statements: tuple[str, ...]


SYNTAX = {
    "python": Syntax(
        suffix="py",
        function="def {name}({x}, {y}):\n{body}",
        method="def {name}({x}, {y}):\n{body}",
        class_="class {name}:\n{body}",
        comment="# Checked.\n",
        returns="return {call}({x}, {y} - {number})\n",
        statements=(
            "{x} = {call}({x}, {number}) + {y}.{member}\n",
            "if {x}.{member} > {number}:\n    {call}({y})\n",
            "while {call}({y}):\n    {y} -= {x}.{member} * {number}\n",
            "{y}.{member}[{number}] = not {call}([{x}, {y}])\n",
        ),
    ),
    "javascript": Syntax(
        suffix="js",
        function="function {name}({x}, {y}) {{\n{body}}}\n",
        method="{name}({x}, {y}) {{\n{body}}}\n",
        class_="class {name} {{\n{body}}}\n",
        comment="// Checked.\n",
        returns="return {call}({x}, {y} - {number});\n",
        statements=(
            "{x} = {call}({x}, {number}) + {y}.{member};\n",
            "if ({x}.{member} > {number}) {{ {call}({y}); }}\n",
            "while ({call}({y})) {{ {y} -= {x}.{member} * {number}; }}\n",
            "{y}.{member}[{number}] = !{call}([{x}, {y}]);\n",
        ),
    ),
}


@dataclass(frozen=True)
class Family:
    """A function and its variants. Families share no called name, so they do not match."""

    syntax: Syntax
    name: str
    seed: int
    size: int = 6
    recursive: bool = False
    inner: str = ""

    def code(self, *, rename="", comment=False, literal=0, extra=0, method=False):
        chance = random.Random(f"{self.seed} {self.name}")
        names = {"name": self.name + rename, "x": f"left{rename}", "y": f"right{rename}"}
        lines = [self.syntax.comment * comment, self.inner]
        for n in range(self.size + extra):
            words = {"call": f"{self.name}_step{n}", "member": f"{self.name}_field{n}"}
            statement = chance.choice(self.syntax.statements)
            lines.append(statement.format(**names, **words, number=chance.randrange(100)))
        call = names["name"] if self.recursive else f"{self.name}_finish"
        lines.append(self.syntax.returns.format(**names, call=call, number=1 + literal))
        template = self.syntax.method if method else self.syntax.function
        code = template.format(**names, body=_indented("".join(lines)))
        if method:
            return self.syntax.class_.format(name=self.name.title(), body=_indented(code))
        return code

    def variants(self):
        return [
            self.code(extra=1),
            self.code(literal=1),
            self.code(rename="_b"),
            self.code(comment=True),
            self.code(),
        ]


def generate(language, seed):
    """`{path: text}`. Each family has a folder, with its unedited function in `original.*`."""
    syntax, chance = SYNTAX[language], random.Random(seed)
    plain, renamed, edited, inner = (
        Family(syntax, name, seed) for name in ("plain", "renamed", "edited", "inner")
    )
    recursive = Family(syntax, "recursive", seed, recursive=True)
    outer = Family(syntax, "outer", seed, size=9, inner=inner.code())
    short = Family(syntax, "short", seed, size=1)
    renamed_crowd = [renamed.code(rename=f"_{n}") for n in range(CROWD)]
    edited_crowd = [
        edited.code(rename=f"_{n}", literal=n + 1, extra=chance.randrange(3)) for n in range(CROWD)
    ]
    copies = {
        plain: plain.variants(),
        # The strongest copies come last, where a cap that is applied too early loses them.
        renamed: ["\n".join(renamed_crowd), *renamed.variants()],
        edited: ["\n".join(edited_crowd), edited.code(rename="_b")],
        recursive: [recursive.code(method=True), *recursive.variants()],
        outer: outer.variants(),
        inner: [inner.code(literal=1), inner.code(method=True)],
        short: [short.code(literal=1), short.code(rename="_b"), short.code()],
    }
    files = {}
    for family, texts in copies.items():
        files[f"{family.name}/original.{syntax.suffix}"] = family.code()
        files |= {f"{family.name}/copy{n}.{syntax.suffix}": text for n, text in enumerate(texts)}
    return files


def _indented(code):
    return textwrap.indent(code, "    ")
