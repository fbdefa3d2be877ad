"""A module before and after a fix to a function, and one to a class's constant."""

BEFORE = '''\
import posixpath
from archive import errors


def open_member(archive, name):
    handle = archive.lookup(name.strip())
    return handle.open(mode="rb", buffered=True)


def extract_member(archive, member, folder):
    """Write one member."""
    target = posixpath.join(folder, member.filename)
    make_parents(target, mode=0o755)
    with archive.open(member) as source:
        written = copy_stream(source, target, chunk_size=4096)
    log.debug("extracted %s", member.filename)
    return written


class Redirects:
    ALLOWED_METHODS = frozenset(["GET", "HEAD"])
    SECRET_HEADERS = frozenset(["Authorization"])

    def follow(self, response):
        return self.pool.request(response.method, response.location)
'''
GUARD = """\
    if not is_within(folder, target):
        raise errors.UnsafePath(member.filename)
"""
GUARDED = BEFORE.replace("    make_parents", GUARD + "    make_parents")
COOKIE = BEFORE.replace('["Authorization"]', '["Cookie", "Authorization"]')
BOTH = GUARDED.replace('["Authorization"]', '["Cookie", "Authorization"]')


def states(edit):
    return {copy.path: copy.state for copy in edit.copies}
