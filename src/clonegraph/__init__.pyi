# The public API. `__init__.py` reads this file to import each name when it is first used.

from clonegraph._clones.results import Category as Category
from clonegraph._clones.results import CloneReport as CloneReport
from clonegraph._clones.results import FileCoverage as FileCoverage
from clonegraph._clones.results import Group as Group
from clonegraph._clones.results import Member as Member
from clonegraph._clones.results import Pair as Pair
from clonegraph._clones.results import Summary as Summary
from clonegraph._results import Chunk as Chunk
from clonegraph._results import Difference as Difference
from clonegraph._results import Hashes as Hashes
from clonegraph._results import Level as Level
from clonegraph._results import Match as Match
from clonegraph._results import Progress as Progress
from clonegraph._results import Result as Result
from clonegraph._results import Scope as Scope
from clonegraph._results import Skip as Skip
from clonegraph._settings import Settings as Settings
from clonegraph._store.store import Store as Store

__version__: str
