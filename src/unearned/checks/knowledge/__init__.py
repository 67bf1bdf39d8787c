"""What is known of tools, languages and files. It runs nothing."""
