#!/bin/sh
cksum < "$1" >> seen
grep -q oops "$1" && { echo "error: oops at 0x$$ in $1" >&2; exit 1; }
grep -q boom "$1" && kill -SEGV $$
exit 0
