#!/bin/sh
#SBATCH --job-name=scan
#SBATCH --array=1-20%8
#SBATCH --nodes=1
#SBATCH --time=2

echo "Task $SLURM_ARRAY_TASK_ID is on $SLURM_JOB_NODELIST"
sleep $((5 + SLURM_ARRAY_TASK_ID))
