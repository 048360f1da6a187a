#!/bin/sh
PASSES=1
for _ in $(seq $PASSES); do
  b2sum "$1" "$1" "$1"
done
