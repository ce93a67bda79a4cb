/* Preloaded into MPICH, whose ranks spin while they wait. With more ranks than cores, each message would otherwise wait
   for the end of a time slice. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

enum { POLLS_BETWEEN_NAPS = 100 };

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*progress)(void *), fruitless;
    if (!progress) progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(worker);
    fruitless = events ? 0 : fruitless + 1;
    if (fruitless % POLLS_BETWEEN_NAPS == POLLS_BETWEEN_NAPS - 1) nanosleep(&(struct timespec){0, 1000}, NULL);
    return events;
}
