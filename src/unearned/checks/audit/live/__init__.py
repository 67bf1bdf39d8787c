"""The live audit: it reads the workflows afresh, and runs their jobs in the sandbox."""
