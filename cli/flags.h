/* Reading a subcommand's words. Each function says what is wrong, and returns an exit status. */
#ifndef SNELL_CLI_FLAGS_H
#define SNELL_CLI_FLAGS_H

#include "command.h"

#include <getopt.h>

/* A flag as it was given. `value` is NULL if it takes none. */
typedef struct flag {
    int code;
    const char *name, *value;
} flag;

/* The entry for a grammar's `flags`, and the line for its `help`, of each subcommand that loads a
 * model. The flag goes straight to allow_folder, and not to the grammar's `apply`. */
enum { FLAG_ALLOW_FOLDER = 2048 };
#define FOLDER_FLAG                                                                                \
    { "allow-folder", required_argument, NULL, FLAG_ALLOW_FOLDER }
#define FOLDER_HELP                                                                                \
    "  --allow-folder DIR   a further folder whose files a model may read; may be repeated\n"

typedef struct grammar {
    const char *help;
    const char *short_flags;    /* as for getopt, beginning with ":h" */
    const struct option *flags; /* as for getopt_long, with "help" as 'h' */
    int (*apply)(void *request, flag given);
} grammar;

/* Applies each flag to the request, and finds the one file. After --help, `file` is NULL. */
int read_words(const grammar *rules, int count, char **words, void *request, const char **file);

/* The same for `least` to `most` files. After --help, `found` is -1. */
int read_files(const grammar *rules, int count, char **words, void *request, int least, int most,
               const char **files, int *found);

int refuse_value(flag given, const char *expected);

int parse_whole(flag given, uint64_t least, uint64_t most, uint64_t *number);
int parse_uint32(flag given, uint32_t least, uint32_t most, uint32_t *count);
int parse_real(flag given, double least, double most, double *number);

/* Three finite numbers with commas between them. */
int parse_triple(flag given, const char *example, double xyz[3]);

/* The index of the value among `choices`, which ends in NULL. */
int parse_choice(flag given, const char *const *choices, int *index);

#endif
