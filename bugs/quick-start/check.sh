#!/bin/sh
# No real fault: check.py stands in for a faulty driver.
exec python3 "$(dirname "$0")/check.py" "$@"
