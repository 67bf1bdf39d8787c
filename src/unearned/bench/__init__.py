"""`--run`: Unicode text-security tools, measured on benchmarks that other people published."""
