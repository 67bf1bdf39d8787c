"""Bytes become text, as users' editors saved them."""

import pytest
from support import write

from unearned import UnearnedError
from unearned.system.files import read_python, read_text

TEXT = "name = 'caf\u00e9'\r\nother = 1\n"


@pytest.mark.parametrize("read", [read_text, read_python])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_every_unicode_encoding_gives_the_same_text(read, encoding):
    assert read(write("a.py", TEXT.encode(encoding))) == TEXT


def test_python_source_is_read_as_it_declares():
    source = "# coding: latin-1\n" + TEXT
    assert read_python(write("a.py", source.encode("latin-1"))) == source


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_text, b"a\r\nb\ncaf\xe9", "a.py, line 3: these bytes are not valid UTF-8. Save"),
        (read_python, b"a\r\nb\ncaf\xe9", "a.py, line 3: these bytes are not valid UTF-8. Save"),
        (read_python, b"caf\xe9", "a.py: .*encoding.* Save it as UTF-8"),
        (read_python, b"# coding: unheard-of\n", "a.py: unknown encoding.* Save it as UTF-8"),
    ],
)
def test_other_bytes_are_refused_and_never_guessed_at(read, content, message):
    with pytest.raises(UnearnedError, match=message):
        read(write("a.py", content))
