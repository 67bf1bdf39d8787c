"""The accidents that a probe causes."""
