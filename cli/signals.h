/* The signals that ask the command to end: SIGINT, SIGTERM and SIGHUP. */
#ifndef SNELL_CLI_SIGNALS_H
#define SNELL_CLI_SIGNALS_H

#include <stdbool.h>

/* Gives each a handler, or SIG_DFL. One that is ignored stays so, as SIGHUP must under nohup. */
void catch_endings(void (*handler)(int number));

/* Ends the process as that signal would have. A handler may call it. */
void end_by_signal(int number);

/* A handler that only notes the signal, so that the work can stop in good order. A second SIGINT
 * ends the process at once. */
void note_interruption(int number);

/* The last signal that was noted, or 0. */
int interruption(void);

static inline bool was_interrupted(void) {
    return interruption() != 0;
}

#endif
