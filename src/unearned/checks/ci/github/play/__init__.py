"""Follows GitHub's rules through a run that we suppose. Nothing here starts a process."""
