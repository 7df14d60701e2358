#!/bin/sh
# Unpacks the check's scripts beside a copy of this folder's files, and runs the check.
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT || exit 125
cp "$(dirname "$0")"/* "$folder" 2>/dev/null
cd "$folder" || exit 125
printf %s '#!/bin/sh
cksum < "$1" >> seen
grep -q oops "$1" && { echo "error: oops at 0x$$ in $1" >&2; exit 1; }
grep -q boom "$1" && kill -SEGV $$
exit 0
' > ./compiler.sh
chmod +x ./compiler.sh
./compiler.sh variant.spv
