"""`probe`: runs a CI step in a copy of its repository, and brings on accidents."""
