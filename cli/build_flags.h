/* The flags that say how a scene is built, which several subcommands take. */
#ifndef SNELL_CLI_BUILD_FLAGS_H
#define SNELL_CLI_BUILD_FLAGS_H

#include "flags.h"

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
