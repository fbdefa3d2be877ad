"""A small project with one clone group of each level, and ways to make a report of it huge."""

from dataclasses import replace

PARSE = """\
def parse_colour(text, default):
    digits = text.strip().lstrip("#")
    if len(digits) == 3:
        digits = "".join(digit * 2 for digit in digits)
    if len(digits) != 6:
        raise ValueError("not a colour")
    channels = [int(digits[start : start + 2], 16) for start in range(0, 6, 2)]
    return tuple(channels) or default
"""
EDITED_PARSE = PARSE.replace("16", "8").replace("    return", "    log(channels)\n    return")

RETRY = """\
def retry(action, attempts, pause):
    for attempt in range(attempts):
        try:
            return action()
        except OSError as problem:
            logging.warning("attempt %d failed: %s", attempt, problem)
            time.sleep(pause * 2**attempt)
    raise TimeoutError(f"gave up after {attempts} attempts")
"""
RENAMED_RETRY = RETRY.replace("problem", "error").replace("pause", "delay")

DEBOUNCE = """\
function debounce(callback, wait) {
  let timer = null;
  return function (...values) {
    if (timer !== null) { clearTimeout(timer); }
    timer = setTimeout(() => { timer = null; callback.apply(this, values); }, wait);
  };
}
"""
COMMENTED_DEBOUNCE = DEBOUNCE.replace(
    "{ clearTimeout(timer); }", "{\n      // start again\n      clearTimeout(timer);\n    }"
)

SCHEMA = (
    "<schema>\n"
    + "".join(f'  <field name="f{n}" size="{n}"/>\n' for n in range(12))
    + "</schema>\n"
)


def _other(name, size):
    """Code that keeps the files around two copies from being clones themselves."""
    return "".join(f"import {name}{n}\n" for n in range(size))


SHOP = {
    "api/colours.py": PARSE,
    "api/net.py": RETRY,
    "web/theme.py": "class Theme:\n    pass\n\n\n" + EDITED_PARSE + _other("t", 40),
    "web/input.js": DEBOUNCE,
    "web/scroll.js": COMMENTED_DEBOUNCE + "".join(f"export let s{n};\n" for n in range(30)),
    "spec-a.xml": SCHEMA,
    "spec-b.xml": SCHEMA,
    "logo.png": b"\x89PNG\0",
}
TOOLS = {"jobs.py": RENAMED_RETRY + _other("j", 40)}

MARKUP = "<img src=x onerror=alert(1)>"
ODD_NAMES = [
    f"{MARKUP}.py",
    "=1+1.py",
    "a`b`|@you [x](1){0}.py",
    "red\x1b[31m\u202e.py",
    'a,"b"\n.py',
]
ODD_CODE = PARSE.replace("not a colour", f"</script><!-- {MARKUP} ``` \x1b[2J \u202e é 😀")
ODD = {name: ODD_CODE.replace("16", str(17 + n)) for n, name in enumerate(ODD_NAMES)}


def with_many_groups(report, count):
    group = next(group for group in report.groups if group.level == "near")
    groups = tuple(
        replace(
            group, id=f"g{n}", members=tuple(replace(m, symbol=f"f{n}_") for m in group.members)
        )
        for n in range(count)
    )
    return replace(report, groups=groups, summary=replace(report.summary, groups=count))


def with_many_copies(report, count):
    group = next(group for group in report.groups if group.level == "near")
    copies = tuple(replace(group.members[1], symbol=f"copy{n}") for n in range(1, count))
    return replace(report, groups=(replace(group, members=(group.members[0], *copies)),))
