"""The release, and the version of the documents that it writes."""

VERSION = "0.5.0"
SCHEMA = 1
