#!/bin/sh
#SBATCH --job-name=pi
#SBATCH --nodes=4
#SBATCH --ntasks=4
#SBATCH --time=10
set -e
build=$(mktemp -d)
trap 'rm -r "$build"' EXIT

cat > "$build/pi.c" <<'END'
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, ranks, steps = 10000000;
    double part = 0, pi;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = rank; i < steps; i += ranks) {
        double x = (i + 0.5) / steps;
        part += 4 / (1 + x * x) / steps;
    }
    MPI_Allreduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d ranks make pi %.10f\n", ranks, pi);
    return MPI_Finalize();
}
END
mpirun "$build/pi.c"
