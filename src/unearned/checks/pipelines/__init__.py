"""Reads a repository's CI files. It runs nothing."""
