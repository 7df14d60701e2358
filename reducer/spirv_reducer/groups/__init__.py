"""The folder of grouped bugs that a triage or a hunt writes."""
