#!/bin/sh
# One run of a sweep, which leaves its summary and its output in $RESULTS. Both parallel.sh and slurm.sh call it.
#   point.sh RANKS [smpirun's flags] PROGRAM [ARGUMENTS]
set -eu
: "${2:?usage: point.sh RANKS [flags] PROGRAM [ARGUMENTS]}"
ranks=$1
shift
results=${RESULTS:-results}

mkdir -p "$results"
# A run that is killed writes no summary, and an earlier one must not pass for it.
rm -f "$results/$ranks.json"
# The sweep already has a run on each core.
exec smpirun --jobs 1 -np "$ranks" --json "$results/$ranks.json" "$@" >"$results/$ranks.log" 2>&1
