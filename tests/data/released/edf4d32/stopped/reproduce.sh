#!/bin/sh
# Unpacks the check's scripts beside a copy of this folder's files, and runs the check.
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT || exit 125
cp "$(dirname "$0")"/* "$folder" 2>/dev/null
cd "$folder" || exit 125
printf %s '#!/bin/sh
cksum < "$1" >> seen
grep -q bug1 "$1" && grep -q bug2 "$1"
' > ./check.sh
chmod +x ./check.sh
./check.sh variant.spv
