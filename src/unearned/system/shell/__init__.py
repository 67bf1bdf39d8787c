"""All reading and writing of shell lines."""
