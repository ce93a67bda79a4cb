/* Several threads of a rank are inside MPI at once. Sleeps stand for work, so that the times are known. */
#define LEVEL MPI_THREAD_MULTIPLE
#include "scenes.h"
#include <pthread.h>

enum { THREADS = 4, LARGE = 1 << 17 };

static MPI_Comm comms[THREADS];

static void together(int count, void *(*part)(void *)) {
    pthread_t threads[THREADS];
    for (long thread = 1; thread < count; thread++) pthread_create(&threads[thread], NULL, part, (void *)thread);
    part(NULL);
    for (int thread = 1; thread < count; thread++) pthread_join(threads[thread], NULL);
}

static void *to_oneself(void *thread) {
    static char data[2][LARGE];
    for (int turn = 0; turn < 4; turn++) {
        if (thread) {
            data[0][LARGE - 1] = turn;
            MPI_Ssend(data[0], LARGE, MPI_CHAR, rank, turn, WORLD);
        } else {
            if (turn % 2) MPI_Probe(MPI_ANY_SOURCE, turn, WORLD, IGNORE);
            MPI_Recv(data[1], LARGE, MPI_CHAR, rank, turn, WORLD, IGNORE);
            CHECK(data[1][LARGE - 1] == turn);
        }
    }
    return NULL;
}

/* Each thread passes a token round the ring, claims a message, and takes part in collectives of its own. */
static void *everything(void *thread) {
    int me = (long)thread, sum, got;
    for (int turn = 0; turn < 4; turn++) {
        MPI_Message message;
        MPI_Request request;
        MPI_Comm copy;
        MPI_Issend(&turn, 1, MPI_INT, next, me, WORLD, &request);
        MPI_Mprobe(previous, me, WORLD, &message, IGNORE);
        MPI_Mrecv(&got, 1, MPI_INT, &message, IGNORE);
        MPI_Waitany(1, &request, &sum, IGNORE);
        CHECK(got == turn);
        MPI_Comm_dup(comms[me], &copy);
        MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, copy);
        CHECK(sum == me * size);
        MPI_Scan(&me, &sum, 1, MPI_INT, MPI_SUM, copy);
        CHECK(sum == me * (rank + 1));
        MPI_Comm_free(&copy);
    }
    return NULL;
}

/* The barrier can't end before the other thread has passed the token on. */
static void *past_a_barrier(void *thread) {
    if (thread && rank == 0) MPI_Ssend(NULL, 0, MPI_INT, 1, 0, WORLD);
    if (!thread && rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
    if (!thread) MPI_Barrier(WORLD);
    return NULL;
}

static void calls(void) {
    int level;
    MPI_Query_thread(&level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    for (int thread = 0; thread < THREADS; thread++) MPI_Comm_dup(WORLD, &comms[thread]);
    together(2, to_oneself);
    together(THREADS, everything);
    together(2, past_a_barrier);
    if (rank == 0) puts("ok");
}

/* Rank 1 sends to thread 1 after a second, and to thread 0 after three. Thread 2 sends to it after two. */
static void *overlapping(void *thread) {
    int me = (long)thread;
    MPI_Comm_rank(WORLD, &(int){0});
    if (me == 2) {
        rest(2);
        MPI_Send(NULL, 0, MPI_INT, 1, me, WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 1, me, WORLD, IGNORE);
    }
    printf("thread%d=%f\n", me, MPI_Wtime());
    return NULL;
}

static void timing(void) {
    if (rank == 0) return together(3, overlapping);
    rest(1);
    MPI_Send(NULL, 0, MPI_INT, 0, 1, WORLD);
    MPI_Recv(NULL, 0, MPI_INT, 0, 2, WORLD, IGNORE);
    rest(1);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
}

static void *in_vain(void *thread) {
    MPI_Recv(NULL, 0, MPI_INT, next, (long)thread, WORLD, IGNORE);
    return NULL;
}

static void deadlock(void) { together(2, in_vain); }

static void *aside_in_vain(void *thread) { return thread ? in_vain(thread) : NULL; }

static void deadlock_aside(void) { together(2, aside_in_vain); }

/* A thread that is busy on the host is no deadlock. */
static void *from_the_host(void *thread) {
    if (thread) dawdle(100);
    if (thread) MPI_Send(NULL, 0, MPI_INT, next, 0, WORLD);
    if (!thread) MPI_Recv(NULL, 0, MPI_INT, previous, 0, WORLD, IGNORE);
    return NULL;
}

static void late(void) { together(2, from_the_host); }

static void *forage(void *unused) {
    for (volatile int i = 0; i < 1000000; i++) {}
    sched_yield();
    return unused;
}

static void steal(void) { together(2, forage); }

SCENES(SCENE(calls), SCENE(timing), SCENE(deadlock), SCENE(deadlock_aside), SCENE(late), SCENE(steal))
