"""What makes a module interesting: a script, a command or a driver, and failures' signatures."""
