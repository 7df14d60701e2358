"""Whether a module that cannot be interpreted is still known to end and stay in bounds."""
