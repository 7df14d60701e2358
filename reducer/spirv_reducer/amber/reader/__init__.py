"""From the text of an Amber test to a `Script`."""
