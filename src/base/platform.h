/* All that differs between operating systems. */
#ifndef SNELL_BASE_PLATFORM_H
#define SNELL_BASE_PLATFORM_H

#include <snell/snell.h>

/* The cores that this process may run on, or fewer if its CPU quota cannot keep them busy. */
unsigned snl_core_count(void);

/* Calls task(context, index) for each index below count, each on its own thread and index 0 on the
 * caller's. The task of a thread that cannot start runs on the caller's too. */
void snl_run_on_threads(snell_task *task, void *context, unsigned count);

/* Lets other threads run for a moment. A thread that waits calls this in a loop, with the number of
 * calls so far; after many it sleeps. */
void snl_pause(unsigned pauses);

/* Uninitialised memory that starts on a cache line, in huge pages if it is large. NULL when there
 * is none, or when count * size overflows. Freed by snl_free_aligned. */
void *snl_allocate_aligned(size_t count, size_t size);
void snl_free_aligned(void *memory);

/* A monotonic clock. */
double snl_seconds(void);

#endif
