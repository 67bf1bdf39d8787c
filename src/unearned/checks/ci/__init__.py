"""A pipeline as it is written. Nothing here runs a step."""
