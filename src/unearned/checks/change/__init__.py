"""`audit --since`: whether CI catches less after a change than at its base."""
