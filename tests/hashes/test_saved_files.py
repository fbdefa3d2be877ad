"""A file gives the clean file's hashes however it was saved, with offsets true to its bytes."""

import codecs
import hashlib
import itertools
import random
import re

import pytest

from clonegraph.model import SourceText
from support.hashes import CHUNKER, SAMPLES, comment, semantic_hashes


def mixed_line_ends(text):
    ends = itertools.cycle(["\r\n", "\n", "\r"])  # never CR and then LF, which would be one
    return re.sub("\n", lambda _: next(ends), text)


def unchanged(text):
    return text


# How the text is changed, its byte-order mark, and its encoding.
SAVINGS = {
    "crlf": (lambda text: text.replace("\n", "\r\n"), b"", "utf-8"),
    "cr": (lambda text: text.replace("\n", "\r"), b"", "utf-8"),
    "mixed": (mixed_line_ends, b"", "utf-8"),
    "no-final-newline": (lambda text: text.removesuffix("\n"), b"", "utf-8"),
    "utf-8-bom": (unchanged, codecs.BOM_UTF8, "utf-8"),
    "utf-16-le-crlf": (lambda text: text.replace("\n", "\r\n"), codecs.BOM_UTF16_LE, "utf-16-le"),
    "utf-16-be": (unchanged, codecs.BOM_UTF16_BE, "utf-16-be"),
    "utf-32-le": (unchanged, codecs.BOM_UTF32_LE, "utf-32-le"),
    "latin-1": (unchanged, b"", "latin-1"),
}


def assert_reads_as(clean, content, encoding, language):
    """The same hashes, and each chunk's bytes and lines hold the same text."""
    assert semantic_hashes(content, language) == semantic_hashes(clean, language)
    file, *definitions = CHUNKER.analyze(content, language).fragments
    assert (file.begin_byte, file.end_byte) == (0, len(content))
    for chunk, twin in zip(
        definitions, CHUNKER.analyze(clean, language).fragments[1:], strict=True
    ):
        stored = content[chunk.begin_byte : chunk.end_byte]
        text = re.sub("\r\n?", "\n", stored.decode(encoding))
        assert text == clean[twin.begin_byte : twin.end_byte].decode()
        assert chunk.exact == hashlib.sha256(stored).hexdigest()
        before = content[: chunk.begin_byte].decode(encoding)
        assert chunk.begin_line == 1 + len(re.findall("\r\n|\r|\n", before))
        assert chunk.end_line == chunk.begin_line + text.count("\n")


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_saved_file_reads_as_the_clean_one(saving):
    change, mark, encoding = SAVINGS[saving]
    for language, text in SAMPLES.items():
        assert_reads_as(text.encode(), mark + change(text).encode(encoding), encoding, language)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("language", sorted(SAMPLES.keys() - {"text"}))
def test_emoji_before_a_chunk_move_its_offsets_and_not_its_hashes(language, encoding):
    first, rest = SAMPLES[language].split("\n", 1)
    text = f"\ufeff{first}\n{comment(language, '👩‍💻 日本語 🙂')}\n{rest}"
    assert_reads_as(SAMPLES[language].encode(), text.encode(encoding), encoding, language)


@pytest.mark.parametrize(
    ("header", "encoding", "word"),
    [
        ("", "cp1252", "“€5”"),
        ("", "cp1252", "„groß“, für später"),
        ("# coding: latin-1\n", "utf-8", "café"),
        ("# -*- coding: cp1252 -*-\n", "cp1252", "“€5”"),
        ("#!/usr/bin/python\n# vim: set fileencoding=latin-1 :\n", "latin-1", "ð¤"),
        ("# coding: iso-8859-15\n", "iso-8859-15", "€"),
        ("# coding=koi8-r\n", "koi8-r", "чай"),
        ("# coding: shift_jis\n", "shift_jis", "表示"),
        ("# coding: utf-8\n", "latin-1", "café"),
        ("# coding: ascii\n", "utf-8", "café"),
        ("# coding: no-such-codec\n", "utf-8", "café"),
        ("# coding: utf-16\n", "utf-8", "café"),
        ("# coding: rot13\n", "utf-8", "café"),
        ("# coding: unicode_escape\n", "utf-8", "café"),
        ("# coding: utf-8-sig\n", "utf-8", "café"),
        ("# coding: idna\n", "utf-8", "cafe"),
        ("# coding: undefined\n", "utf-8", "café"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_coding_line_is_obeyed_unless_it_cannot_be_true(header, encoding, word, line_end):
    code = f"A = '{word}'\ndef f(a):\n    return a + '{word}'\ndef g(): pass\n"
    content = (header + code).replace("\n", line_end).encode(encoding)
    assert_reads_as(code.encode(), content, encoding, "python")


def test_an_xml_declaration_names_the_encoding():
    text = '<?xml version="1.0" encoding="ISO-8859-2"?><a>Łódź</a>'
    assert SourceText(text.encode("iso-8859-2")).text == text


def test_a_byte_order_mark_overrules_a_coding_line():
    text = "# coding: latin-1\nA = 'é'\n"
    assert SourceText(codecs.BOM_UTF8 + text.encode()).text == text


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE])
def test_any_bytes_decode_with_offsets_that_stay_inside_them(mark):
    rng = random.Random(1)
    for _ in range(60):
        content = mark + bytes(
            rng.choices(b"\0\0a\r\n\x81\xc3\xa9\xd8\xdc\xff", k=rng.randrange(12))
        )
        text = SourceText(content)
        offsets = [text.stored_offset(offset) for offset in range(len(text.utf8) + 1)]
        assert offsets == sorted(offsets)
        assert offsets[-1] <= len(content)
        assert text.between(0, len(content)) == text.text
