"""Other people's data: its pins, where it lies, how it is fetched and how it is read."""
