#!/bin/sh
# Unpacks the check's scripts beside a copy of this folder's files, and runs the check.
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT || exit 125
cp "$(dirname "$0")"/* "$folder" 2>/dev/null
cd "$folder" || exit 125
printf %s '#!/bin/sh
spirv-dis "$1" | grep -q OpBitwiseXor && kill -SEGV $$
exit 0
' > ./crashes.sh
chmod +x ./crashes.sh
./crashes.sh variant.spv
