"""GitHub's `${{ }}` language, with a third kind of value for what only GitHub knows."""
