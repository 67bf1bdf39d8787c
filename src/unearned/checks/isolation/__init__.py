"""Runs one step on one state of a private tree, so that the checkout never changes."""
