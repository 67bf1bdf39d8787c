"""`score` and `audit`: inputs that a verifier cannot have checked, and what it says of them."""
