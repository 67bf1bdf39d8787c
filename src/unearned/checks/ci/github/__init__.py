"""Reads, expands and plays GitHub's workflows."""
