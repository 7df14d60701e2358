"""`--runner`: a user's command that runs modules in place of a driver."""
