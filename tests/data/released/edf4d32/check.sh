#!/bin/sh
cksum < "$1" >> seen
grep -q bug1 "$1" && grep -q bug2 "$1"
