#include "process.h"

#include <pthread.h>
#include <sched.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The system counts the processes that are attached to a shared segment, and that needs no descriptor. */
static int family = -1;

void nd_process_count_relatives(void) {
    static bool tried;
    int segment = tried ? -1 : shmget(IPC_PRIVATE, 1, 0600);
    tried = true;
    if (segment < 0) return;
    if (shmat(segment, NULL, SHM_RDONLY) != (void *)-1) family = segment;
    shmctl(segment, IPC_RMID, NULL); /* it goes when the last of them does */
}

bool nd_process_may_have_relatives(void) {
    struct shmid_ds status;
    return shmctl(family, IPC_STAT, &status) != 0 || status.shm_nattch > 1;
}

uintptr_t nd_thread_stack_bottom(void) {
    pthread_attr_t attributes;
    void *lowest = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
    pthread_attr_getstack(&attributes, &lowest, &(size_t){0});
    pthread_attr_destroy(&attributes);
    return (uintptr_t)lowest;
}

long nd_thread_id(void) { return syscall(SYS_gettid); }

void nd_thread_await_reaping(long id) {
    while (syscall(SYS_tgkill, getpid(), id, 0) == 0) sched_yield();
}
