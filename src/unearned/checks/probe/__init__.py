"""`probe`: plants defects, causes faults, and judges what a green means."""
