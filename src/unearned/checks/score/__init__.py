"""`score`: hands a command input that it cannot have checked."""
