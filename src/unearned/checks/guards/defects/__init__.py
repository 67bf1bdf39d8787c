"""The mistakes that a probe plants, and the search for some that the step rejects."""
