"""Blocks of plain text, and how a terminal and Markdown show them."""
