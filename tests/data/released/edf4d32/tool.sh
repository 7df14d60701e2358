#!/bin/sh
cksum < "$1" >> seen
spirv-dis "$1" | sed s/OpISub/OpIAdd/ | spirv-as --preserve-numeric-ids --target-env spv1.3 -o "$2" -
