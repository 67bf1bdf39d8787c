"""The reports of `score`, `probe`, `audit` and `init`."""
