"""Judges the logic of the workflows: their gates, their conditions and their filters."""
