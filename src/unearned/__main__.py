"""`python -m unearned` is the same program as `unearned`."""

from unearned.cli import program

raise SystemExit(program())
