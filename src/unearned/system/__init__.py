"""What both wings need from the machine: files, configuration, processes and the shell."""
