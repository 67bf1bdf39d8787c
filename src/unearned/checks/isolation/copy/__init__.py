"""The private copy of a checkout, and what makes it work at another path than its own."""
