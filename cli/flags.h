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

/* ---- The flags that say how a scene is built ------------------------------------------------- */

enum {
    FLAG_STRUCTURE = 1024, /* above each subcommand's own codes */
    FLAG_QUALITY,
    FLAG_ISA,
    FLAG_THREADS,
    FLAG_BRANCHES,
    FLAG_LEAF_SIZE,
    FLAG_MAX_DEPTH,
    FLAG_GRID_CELLS
};

/* Entries for a grammar's `flags`, and their lines for its `help`. */
/* clang-format off */
#define BUILD_FLAGS                                                                                \
    {"structure", required_argument, NULL, FLAG_STRUCTURE},                                        \
    {"quality", required_argument, NULL, FLAG_QUALITY},                                            \
    {"isa", required_argument, NULL, FLAG_ISA},                                                    \
    {"threads", required_argument, NULL, FLAG_THREADS},                                            \
    {"branches", required_argument, NULL, FLAG_BRANCHES},                                          \
    {"leaf-size", required_argument, NULL, FLAG_LEAF_SIZE},                                        \
    {"max-depth", required_argument, NULL, FLAG_MAX_DEPTH},                                        \
    {"grid-cells", required_argument, NULL, FLAG_GRID_CELLS}
/* clang-format on */

#define STRUCTURE_HELP "  --structure NAME     sah, median, kd, grid or brute (default: sah)\n"
#define BUILD_HELP                                                                                 \
    "  --quality NAME       of sah: balanced, fast-build or fast-trace (default: balanced)\n"      \
    "  --isa NAME           best, portable, avx2, avx512 or neon (default: best)\n"                \
    "  --threads N          (default: 0, which is every core)\n"                                   \
    "  --branches 2|8       children of a node of sah or median (default: 8)\n"                    \
    "  --leaf-size N        of a kd-tree, or of a hierarchy, which then has 2 branches\n"          \
    "  --max-depth N        likewise\n"                                                            \
    "  --grid-cells N|XxYxZ of a grid, along each axis\n"

/* In the order of the library's enums, and each ended by NULL. */
extern const char *const structure_names[], *const quality_names[], *const isa_names[];

bool is_build_flag(flag given);
int parse_build_flag(flag given, snell_build_options *build);

/* Of --device, which only some subcommands take. */
int parse_device(flag given, uint32_t *device);
void warn_of_software_gpu(uint32_t device);

typedef struct flags_text {
    char text[160];
} flags_text;

/* The flags that shape a structure as these options do, apart from --structure and --branches. */
flags_text spell_shape_flags(const snell_build_options *build);

#endif
