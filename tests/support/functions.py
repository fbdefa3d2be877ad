"""Unrelated Python functions, for histories that move them about."""

import textwrap

TOTAL = """\
def total(items, tax_rate):
    subtotal = 0
    for item in items:
        if item.quantity > 0:
            subtotal += item.price * item.quantity
    return round(subtotal * (1 + tax_rate), 2)
"""
TOTAL_EDITED = TOTAL.replace("> 0:", "> 0 and not item.is_gift:")
SLUG = """\
def slug(title, separator="-"):
    letters = [c.lower() if c.isalnum() else " " for c in title.strip()]
    words = "".join(letters).split()
    return separator.join(words)[:60]
"""
RETRY = """\
def retry(action, attempts):
    while True:
        try:
            return action()
        except ConnectionError:
            attempts -= 1
            if attempts <= 0:
                raise
            time.sleep(0.5)
"""
HEADERS = """\
def headers(stream):
    found = {}
    with stream.lock:
        for line in iter(stream.readline, b""):
            key, _, value = line.decode("ascii").partition(":")
            found.setdefault(key.title(), []).append(value)
    return found
"""


def module(*definitions):
    return "\n\n".join(definitions)


def class_of(header, *methods):
    return f"class {header}:\n" + textwrap.indent("\n".join(methods or ["pass\n"]), "    ")


def named(function, name):
    return f"def {name}({function.partition('(')[2]}"
