"""The commands, one a file. The only printing and exit codes."""
