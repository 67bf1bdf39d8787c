"""The one runner: a job's healthy run, and trials of it."""
