"""`audit` and `init`: which checks to try, and in what order."""
