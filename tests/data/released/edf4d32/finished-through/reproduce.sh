#!/bin/sh
# Unpacks the check's scripts beside a copy of this folder's files, and runs the check.
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT || exit 125
cp "$(dirname "$0")"/* "$folder" 2>/dev/null
cd "$folder" || exit 125
printf %s '#!/bin/sh
cksum < "$1" >> seen
spirv-dis "$1" | sed s/OpISub/OpIAdd/ | spirv-as --preserve-numeric-ids --target-env spv1.3 -o "$2" -
' > ./tool.sh
chmod +x ./tool.sh
./tool.sh variant.spv tool-output.spv && shrink run tool-output.spv --inputs inputs.json --expect variant.spv
