"""The `stdlib` preset. The worker imports it, under Python 3.9 or later."""

import sys
import unicodedata

__version__ = f"{sys.version.split()[0]} (Unicode {unicodedata.unidata_version})"


def nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def nfkc_casefold(text: str) -> str:
    # Folding can undo normalisation, so normalise on both sides of it.
    return nfkc(nfkc(text).casefold())
