#!/bin/sh
# Stands in for whatever wakes you up.
printf '%s\n' "$1" >>alerts.txt
