"""What each command does once its arguments are parsed. Each returns its exit code."""
