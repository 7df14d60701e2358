#!/bin/sh
# No real fault: check.py stands in for a faulty driver.
exec python3 "${0%.sh}.py" "$@"
