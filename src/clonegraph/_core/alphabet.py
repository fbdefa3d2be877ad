"""One character for each token, so that native string algorithms can compare code.

Stored indexes hold these characters, so changing one changes the store's format.
"""

import re
import zlib
from types import MappingProxyType

from clonegraph.model import Role

# What stands in for a token whose text does not count towards a match.
BLINDED = MappingProxyType({Role.VARIABLE: "\x01", Role.LITERAL: "\x02", Role.NAME: "\x03"})

# Any other token is hashed into its role's range, so a character tells its role. All lie below
# the surrogates, which keeps strings at two bytes a token.
RANGES = MappingProxyType(
    {
        Role.LAYOUT: range(0x0080, 0x0100),
        Role.SYNTAX: range(0x0100, 0x1100),
        Role.OPERATOR: range(0x1100, 0x1800),
        Role.CALL: range(0x1800, 0x5800),
        Role.MEMBER: range(0x5800, 0x9800),
        Role.TYPE: range(0x9800, 0xD800),
    }
)
# Their ranges come last.
NAMING_ROLES = (Role.CALL, Role.MEMBER, Role.TYPE)
FIRST_NAME = RANGES[Role.CALL].start
VERBATIM = range(0x0100, 0xD800)

# These stand for themselves, whichever role a grammar gives them. They are a third of all tokens,
# and rapidfuzz is quickest on characters below 256.
PUNCTUATION = "()[]{},.;:="


def character(text: str, role: Role) -> str:
    """A token's character in `FileTokens.blinded`."""
    if role in BLINDED:
        return BLINDED[role]
    if len(text) == 1 and text in PUNCTUATION:
        return text
    codes = RANGES[role]
    return chr(codes[zlib.crc32(text.encode()) % len(codes)])


def verbatim(*texts: str) -> str:
    """These tokens' characters in `FileTokens.verbatim`."""
    return "".join(chr(VERBATIM[zlib.crc32(text.encode()) % len(VERBATIM)]) for text in texts)


def pattern(*roles: Role) -> str:
    """The inside of a regular expression's character class that matches tokens of these roles."""
    return "".join(
        BLINDED[role] if role in BLINDED else f"{chr(RANGES[role][0])}-{chr(RANGES[role][-1])}"
        for role in roles
    )


# The calls, members and types in some blinded tokens. A narrow class is quick to compile.
names_in = re.compile(f"[^\0-{chr(FIRST_NAME - 1)}]").findall

# A statement or a block's header, roughly, in any language.
STATEMENT = re.compile(f"[^;{{}}{pattern(Role.LAYOUT)}]+")
