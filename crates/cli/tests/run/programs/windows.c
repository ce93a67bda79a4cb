/* Windows and files whose times and orders are known. */
#include "scenes.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { WORDS = 125000 };
static long memory[WORDS], buffer[WORDS], one = 1;

static MPI_Win window(void) {
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof(long), MPI_INFO_NULL, WORLD, &win);
    return win;
}

static void forbid_reading_others(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules}) == 0);
}

/* Rank 1 waits for a flag in the way that is named. A second later rank 0 reads from it, and then sets the flag. */
static void flag(void) {
    forbid_reading_others();
    memory[1] = 42;
    MPI_Win win = window();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank == 0) {
        rest(atof(arguments[1]));
        MPI_Get(buffer, 1, MPI_LONG, 1, 1, 1, MPI_LONG, win), MPI_Win_flush(1, win);
        MPI_Put(buffer, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win), MPI_Win_flush(1, win);
    }
    for (int found; rank == 1 && *(volatile long *)memory != 42;) {
        if (!strcmp(arguments[0], "sync")) MPI_Win_sync(win);
        if (!strcmp(arguments[0], "flush")) MPI_Win_flush(1, win);
        if (!strcmp(arguments[0], "probe")) MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
        if (!strcmp(arguments[0], "sleep")) rest(1e-3);
    }
    if (rank == 1) printf("seen=%.9f\n", MPI_Wtime());
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* The last rank comes first in simulated time, and last on the host. */
static void tickets(void) {
    MPI_Win win = window();
    long ticket, turn;
    dawdle(10 * rank), rest(1e-7 * (size - rank) + 1e-3);
    MPI_Win_lock(MPI_LOCK_SHARED, size / 2, MPI_MODE_NOCHECK, win);
    MPI_Fetch_and_op(&one, &ticket, MPI_LONG, size / 2, 0, MPI_SUM, win);
    MPI_Win_unlock(size / 2, win);
    for (int round = 0; round < 20; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Fetch_and_op(&one, &turn, MPI_LONG, 0, 1, MPI_SUM, win);
        MPI_Win_unlock(0, win);
    }
    printf("rank %d: ticket %ld, turn %ld at %.9f\n", rank, ticket, turn, MPI_Wtime());
    MPI_Win_free(&win);
}

/* Each of the others puts a megabyte on rank 0, or gets one. */
static void crowd(void) {
    MPI_Win win = window();
    MPI_Win_fence(0, win);
    double start = MPI_Wtime();
    if (rank && !strcmp(arguments[0], "put")) MPI_Put(buffer, WORDS, MPI_LONG, 0, 0, WORDS, MPI_LONG, win);
    if (rank && !strcmp(arguments[0], "get")) MPI_Get(buffer, WORDS, MPI_LONG, 0, 0, WORDS, MPI_LONG, win);
    MPI_Win_fence(0, win);
    if (rank == 0) printf("took=%.9f\n", MPI_Wtime() - start);
    MPI_Win_free(&win);
}

static void crossed_locks(void) {
    MPI_Win win = window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Win_unlock(next, win), MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

static void unposted(void) {
    MPI_Win win = window();
    MPI_Group all;
    MPI_Win_get_group(win, &all);
    if (rank == 0) MPI_Win_post(all, 0, win), MPI_Win_wait(win);
    else MPI_Win_start(all, 0, win), MPI_Win_complete(win);
}

/* Only rank 0 splits, while the others call a collective that looks much the same to the engine. */
static void lone_split(void) {
    MPI_Comm part;
    if (rank == 0) MPI_Comm_split(WORLD, 0, 0, &part);
    else if (strcmp(arguments[0], "MPI_Barrier") == 0) MPI_Barrier(WORLD);
    else MPI_Allgather(&one, 1, MPI_LONG, buffer, 1, MPI_LONG, WORLD);
}

static void lone_write(void) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    if (rank == 0 && strcmp(arguments[0], "all") == 0) MPI_File_write_all(file, buffer, WORDS, MPI_LONG, IGNORE);
    else if (rank == 0) MPI_File_write(file, buffer, WORDS, MPI_LONG, IGNORE);
    MPI_File_close(&file);
}

static void unattached(void) {
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) MPI_Put(&one, 1, MPI_LONG, 1, 4096, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
}

/* Each rank writes a megabyte, and sleeps for so long before it waits for that. */
static void checkpoint(void) {
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    double start = MPI_Wtime();
    for (int i = 0; i < WORDS; i++) buffer[i] = rank * WORDS + i;
    MPI_File_iwrite_at(file, rank * sizeof buffer, buffer, WORDS, MPI_LONG, &request);
    rest(atof(arguments[0]));
    MPI_Wait(&request, IGNORE);
    MPI_Barrier(WORLD);
    if (rank == 0) printf("opened=%.9f took=%.9f\n", start, MPI_Wtime() - start);
    MPI_File_close(&file);
}

/* The last rank comes first in simulated time, and last on the host. */
static void journal(void) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    dawdle(10 * rank), rest(1e-3 * (size - rank));
    MPI_File_write_shared(file, &(char){'0' + rank}, 1, MPI_CHAR, IGNORE);
    MPI_File_close(&file);
}

/* Rank 0 puts into the memory of rank 1 through a second window, and loads it. */
static void overlaid(void) {
    MPI_Win shared, win;
    MPI_Aint bytes, place = 0;
    long *mine, *theirs;
    int unit;
    if (strcmp(arguments[0], "attached") == 0) MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_allocate_shared(sizeof(long), 1, MPI_INFO_NULL, WORLD, &mine, &shared);
    MPI_Win_shared_query(shared, 1, &bytes, &unit, &theirs);
    if (strcmp(arguments[0], "attached") == 0) MPI_Win_attach(win, mine, sizeof(long)), MPI_Get_address(mine, &place);
    else MPI_Win_create(mine, sizeof(long), 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Bcast(&place, 1, MPI_AINT, 1, WORLD);
    MPI_Win_lock_all(0, win);
    for (long value = 1; rank == 0 && value < 20; value++) {
        MPI_Put(&value, 1, MPI_LONG, 1, place, 1, MPI_LONG, win), MPI_Win_flush(1, win);
        CHECK(*(volatile long *)theirs == value);
    }
    MPI_Win_unlock_all(win), MPI_Win_free(&win), MPI_Win_free(&shared);
}

/* One put reaches over two regions, the second of which starts at this word. */
static void spanning(void) {
    MPI_Win win;
    MPI_Aint place;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, memory, sizeof(long)), MPI_Win_attach(win, memory + atoi(arguments[0]), 2 * sizeof(long));
    MPI_Get_address(memory, &place), MPI_Bcast(&place, 1, MPI_AINT, 1, WORLD);
    MPI_Win_fence(0, win);
    if (rank == 0) MPI_Put((long[]){1, 2, 3}, 3, MPI_LONG, 1, place, 3, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK(rank == 0 || memory[2] == 3);
}

/* Three of each of these calls, which take several steps or follow each other with no wait. */
static void counted(void) {
    MPI_Comm half, ring, inter;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    for (int i = 0; i < 3; i++) MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
    for (int i = 0; i < 3; i++) MPI_Allreduce(&one, buffer, 1, MPI_LONG, MPI_SUM, inter);
    MPI_Win win = window();
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 3; i++) MPI_Put(&one, 1, MPI_LONG, (rank + 1) % size, 0, 1, MPI_LONG, win);
    MPI_Win_unlock_all(win);
    for (int i = 0; i < 3; i++) {
        MPI_File file;
        MPI_Request request;
        if (i > 0) win = window();
        MPI_Win_fence(0, win), MPI_Win_free(&win);
        MPI_Ineighbor_alltoall(memory, 1, MPI_LONG, buffer, 1, MPI_LONG, ring, &request), MPI_Wait(&request, IGNORE);
        MPI_File_open(WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file), MPI_File_close(&file);
    }
}

SCENES(SCENE(flag), SCENE(tickets), SCENE(crowd), SCENE(crossed_locks), SCENE(unattached), SCENE(checkpoint),
       SCENE(journal), SCENE(overlaid), SCENE(spanning), SCENE(counted), SCENE(unposted), SCENE(lone_split), SCENE(lone_write))
