"""Code for the gate's tests, and a real HTTP server."""

import json
import os
import subprocess
import textwrap
from contextlib import contextmanager

from support.cli import COMMAND

TOTAL = """\
def total(items, tax_rate):
    subtotal = 0
    for item in items:
        if item.quantity > 0 and not item.removed:
            subtotal += item.price * item.quantity
    discount = lookup_discount(subtotal, 10)
    taxed = (subtotal - discount) * (1 + tax_rate)
    return round_money(taxed, 2)
"""
RETRY = """\
def retry(action, attempts, delay):
    while True:
        try:
            return action()
        except TimeoutError as error:
            attempts -= 1
            if attempts == 0:
                raise GaveUp(f"no answer: {error}") from error
            pause_for(delay)
            delay = min(delay * 2, 60)
"""
OTHER = """\
def read_rows(stream):
    header = next(stream).rstrip().split(",")
    with timed("rows"):
        yield from (dict(zip(header, line.split(","))) for line in stream if line.strip())
    stream.seek(0)
    assert header, "empty"
"""
COMMENTED = TOTAL.replace("    subtotal = 0", "    # Start from nothing.\n    subtotal  =  0")
RENAMED = TOTAL.replace("subtotal", "running").replace("def total", "def amount_due")
EDITED = TOTAL.replace("taxed, 2", "taxed, 4").replace("def total", "def invoice_sum")
BLOCK = 'on_duplicate = "block"\n'
LEAD = "lead@example.org"
GROUPS = f'[override_groups]\nleads = ["{LEAD}"]\n'


def in_class(name, *functions):
    return f"class {name}:\n" + "\n".join(textwrap.indent(f, "    ") for f in functions)


def pairs(report):
    """Each match as (checked path, existing path, level)."""
    return [(match.candidate.path, match.path, match.level) for match in report.matches]


@contextmanager
def serving(store, *args, cwd=None, token=None):
    """A real `clonegraph serve --http` on a free loopback port. Yields its URL and its token."""
    command = [*COMMAND, "serve", "--http", "0", "--format", "json", "--store", store.directory]
    environment = {**os.environ, **({"CLONEGRAPH_TOKEN": token} if token else {})}
    with subprocess.Popen(
        [*command, *args], cwd=cwd, env=environment, stdout=subprocess.PIPE
    ) as server:
        try:
            started = json.loads(server.stdout.readline())
            yield started["url"], started["token"]
        finally:
            server.terminate()
