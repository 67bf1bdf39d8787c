"""`init`: finds the checks that a repository already has, and runs none of them."""
