#!/bin/bash
# Profiles a program under Slurm: sbatch profile.sbatch ./app ARGUMENT...
# The summary goes to the job's output, and the result to the folder laggard-JOB.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=10

laggard run srun "$@"
