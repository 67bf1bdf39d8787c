"""The reports of `--run` and `--list`."""
