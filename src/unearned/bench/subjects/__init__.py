"""The tools under `--run`: how they are declared, and how the harness talks to them."""
