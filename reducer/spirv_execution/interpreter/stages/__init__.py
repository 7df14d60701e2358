"""What each stage's invocations are given, and what becomes of their outputs."""
