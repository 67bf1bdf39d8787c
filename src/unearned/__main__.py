"""`python -m unearned` is the same program as `unearned`."""

from unearned.cli import main

raise SystemExit(main())
