"""Contains a step: no network, a machine that it cannot change, and no credentials."""
