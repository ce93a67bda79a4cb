/* OpenMP's constructs, with sleeps for work, so that the times are known. */
#include "scenes.h"
#include <omp.h>
#include <sched.h>

#define TIMED(name, ...)                                      \
    {                                                         \
        double start = omp_get_wtime();                       \
        __VA_ARGS__;                                          \
        printf("%s=%f\n", name, omp_get_wtime() - start);     \
    }

static void constructs(void) {
    int sum = 0, chain[2];
    TIMED("even", _Pragma("omp parallel for") for (int i = 0; i < 8; i++) rest(1));
    TIMED("uneven", _Pragma("omp parallel for") for (int i = 0; i < 8; i++) rest(i < 2 ? 3 : 1));
    TIMED("dynamic", _Pragma("omp parallel for schedule(dynamic)") for (int i = 0; i < 8; i++) rest(i < 2 ? 3 : 1));
    TIMED("phases", _Pragma("omp parallel") for (int i = 0; i < 4; i++) {
        rest(omp_get_thread_num() == i);
        _Pragma("omp barrier")
    });
    TIMED("critical", _Pragma("omp parallel") _Pragma("omp critical") rest(1));
    omp_lock_t locks[2];
    omp_init_lock(locks), omp_init_lock(locks + 1);
    TIMED("locks", _Pragma("omp parallel for") for (int i = 0; i < 12; i++) {
        omp_set_lock(locks + i % 2), rest(1), omp_unset_lock(locks + i % 2);
    });
    TIMED("tasks", _Pragma("omp parallel") _Pragma("omp single") {
        for (int i = 0; i < 8; i++) _Pragma("omp task") rest(1);
        _Pragma("omp taskwait") rest(1);
    });
    TIMED("chains", _Pragma("omp parallel") _Pragma("omp single") for (int i = 0; i < 6; i++) {
        _Pragma("omp task depend(inout: chain[i % 2])") rest(1);
    });
    TIMED("taskloop", _Pragma("omp parallel") _Pragma("omp single") {
        _Pragma("omp taskloop num_tasks(4) reduction(+: sum)") for (int i = 0; i < 8; i++) rest(1), sum += i;
    });
    CHECK(sum == 28);
}

/* The master waits for a message while the others work. */
static void overlap(void) {
    if (rank == 1) {
        rest(2);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        return;
    }
    TIMED("overlap", _Pragma("omp parallel") if (omp_get_thread_num() > 0) rest(3);
          else MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE));
}

static void share(void) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    CHECK(omp_get_max_threads() == atoi(arguments[0]) && omp_get_num_procs() >= omp_get_max_threads());
    CHECK(CPU_COUNT(&cores) >= omp_get_max_threads() && sysconf(_SC_NPROCESSORS_ONLN) >= omp_get_max_threads());
#pragma omp parallel for
    for (int i = 0; i < 64; i++) rest(1);
}

SCENES(SCENE(constructs), SCENE(overlap), SCENE(share))
