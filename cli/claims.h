/* The files that a run reads and writes, so that no output replaces another of them. Two paths are
 * one file if they lead to one inode, or, whether it exists or not, to one name in one folder.
 * Devices and pipes cannot be replaced, and are left out. */
#ifndef SNELL_CLI_CLAIMS_H
#define SNELL_CLI_CLAIMS_H

#include "command.h"

/* All zero is empty. */
typedef struct claims {
    void *tree; /* of tsearch */
} claims;

/* The inputs must be claimed before any output. "-" is standard input, and NULL is allowed. */
void claim_input(claims *files, const char *path);

/* All that the world's files name. NULL is allowed. */
void claim_world(claims *files, const snell_world *world);

/* Refuses a path that is taken, and names the flag that gave it. "-" is standard output, and NULL
 * is allowed. */
int claim_given_output(claims *files, const char *flag, const char *path);

/* For a name that Snell chose. Returns it if it is free, or else the first that is of
 * NAME.snell.EXT, NAME.snell2.EXT and so on. *notice then gets a sentence that says so. The caller
 * frees both. */
char *claim_chosen_output(claims *files, const char *path, char **notice);

void free_claims(claims *files);

#endif
