"""Child processes: timeouts, signals and captured output."""
