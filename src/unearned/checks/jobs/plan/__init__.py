"""Which jobs, legs and steps are to be run."""
