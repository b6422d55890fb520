/* What only the system knows of this process and its threads. */
#pragma once

#include "base/integers.h"

/* From now on, the processes that fork makes are counted until they exec or exit. */
void nd_process_count_relatives(void);

/* False only if they are being counted and this is the last. */
bool nd_process_may_have_relatives(void);

/* The lowest address of the calling thread's stack, or 0. */
uintptr_t nd_thread_stack_bottom(void);

/* The system's number for the calling thread. */
long nd_thread_id(void);

/* A joined thread counts against the system's limits until it has been reaped. */
void nd_thread_await_reaping(long id);
