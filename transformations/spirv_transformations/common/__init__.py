"""Lookups and rules that several families of steps share."""
