# Runs each line of standard input as arguments of tkc, with both output streams on standard output, and fails unless
# the exit status is the one given as this script's argument. Lines that start with # are skipped.
# shellcheck shell=bash

while IFS= read -r line; do
    [[ -z $line || $line == '#'* ]] && continue
    eval "tkc $line" 2>&1 < /dev/null
    status=$?
    if [[ $status != "$1" ]]; then
        echo "error: 'tkc $line' ended with status $status, not $1" >&2
        exit 1
    fi
done
