"""What is under test: a command, a tool or a driver."""
