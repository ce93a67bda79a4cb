#!/bin/sh
#SBATCH --job-name=hello
#SBATCH --nodes=2
#SBATCH --time=5

srun sh -c 'echo "Hello from $SLURMD_NODENAME"'
for step in $(seq 30); do
    echo "Step $step"
    sleep 1
done
