#!/bin/sh
spirv-dis "$1" | grep -q OpBitwiseXor && kill -SEGV $$
exit 0
