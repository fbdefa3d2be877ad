"""Code that matches, though nobody would merge it."""

import random

from support.near import function, statement

HANDLER = """\
def get_{one}(request, {one}_id):
    auth = authenticate(request)
    if not auth.can_view_{one}({one}_id):
        return forbidden("{one}")
    {one} = database.{one}s.find({one}_id)
    if {one} is None:
        return not_found("no such {one}")
    return render("{one}.html", {one}.as_{one}_view())
"""
TEST_CASE = """\
def test_{name}(client):
    order = client.create_order(items=["pen", "ink"], coupon="{name}")
    for item in order.items:
        assert item.price > 0 and item.currency == "EUR"
    client.pay(order.id, amount=order.total - {number})
    assert client.fetch(order.id).status == "{name}"
"""
CONSTRUCTOR = """\
def __init__(self, host: str, port: int = {number}, secure: bool = True, level: int = DEBUG,
             bubble: bool = True, timeout: float = 1.0, retries: int = 3):
    super().__init__(host, port, secure, level, bubble, timeout, retries)
    self.name = str(host)
"""
QUERY = """\
def {name}(database, site, start, end):
    filters, values = parse_filters(site, start, end)
    rows = database.execute('''{sql}''', values)
    return [dict(row) for row in rows if row.count > 0 and filters.allow(row)]
"""
VISITS = """select day, count(distinct visitor) as visitors from visits where site = :site and day
between :start and :end group by day having count(*) > 1 order by day"""
REVENUE = """with paid as (select currency, sum(amount) total from orders join payments using
(order_id) where refunded is null) select * from paid order by total desc limit 10"""


def stretch(first, end):
    """A function of these statements from one fixed series."""
    rng = random.Random(5)
    return function("f", [statement(rng, names=10**6) for _ in range(end)][first:])


def handlers(*names):
    return {f"{name}.py": HANDLER.format(one=name) for name in names}


def sibling_tests(*names):
    return {f"test_{x}.py": TEST_CASE.format(name=x, number=n) for n, x in enumerate(names)}
