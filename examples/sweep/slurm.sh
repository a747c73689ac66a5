#!/bin/bash
# A scaling study as a Slurm array job: task I runs the Ith number in $RANKS, from 0.
#   RANKS="1 2 4 8" sbatch --array=0-3 slurm.sh [smpirun's flags] PROGRAM [ARGUMENTS]
#   smpireport results/*.json      # once the tasks have ended
# Slurm runs a copy of this file, so submit it from the folder of point.sh, or set $SWEEP to that folder.
#SBATCH --job-name=sweep
#SBATCH --array=0-6
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --mem=4G
#SBATCH --time=1:00:00
set -eu
read -ra ranks <<<"${RANKS:-1 2 4 8 16 32 64}"
task=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch}
exec "${SWEEP:-.}/point.sh" "${ranks[task]:?RANKS has no number for task $task}" "$@"
