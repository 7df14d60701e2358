"""Reading what there is to reduce: a recording or a bare module."""
