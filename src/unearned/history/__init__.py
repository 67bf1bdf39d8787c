"""Stored outcomes, and what moved since they were stored."""
