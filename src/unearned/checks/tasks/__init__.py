"""What a command goes on to run: make targets, package scripts, tox and pre-commit."""
