"""The edits that the trace of a run suggests."""
