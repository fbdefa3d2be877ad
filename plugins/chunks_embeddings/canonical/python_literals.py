"""Python literals, spelled alike by every Python whatever its Unicode tables and limits."""

# `repr` may refuse an integer of more than 640 digits, depending on a setting.
_DECIMAL_BITS = 2048


def constant(value: object) -> str:
    if isinstance(value, int):
        return repr(value) if value.bit_length() <= _DECIMAL_BITS else hex(value)
    if isinstance(value, float | complex):
        return repr(value).replace("inf", "1e309")
    return "..." if value is ... else ascii(value)


def string_part(text: str, *, in_spec: bool) -> str:
    """Plain text inside a single-quoted f-string. A format spec cannot double its braces."""
    escaped = text.encode("unicode_escape").decode().replace("'", "\\'")
    opening, closing = ("\\x7b", "\\x7d") if in_spec else ("{{", "}}")
    return escaped.replace("{", opening).replace("}", closing)
