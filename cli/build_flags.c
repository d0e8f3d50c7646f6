#include "build_flags.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const structure_names[] = {"sah", "median", "kd", "grid", "brute", NULL};
const char *const quality_names[] = {"balanced", "fast-build", "fast-trace", NULL};
const char *const isa_names[] = {"best", "portable", "avx2", "avx512", "neon", NULL};

int parse_cells(flag given) {
    uint32_t *cells = given.target;
    const char *at = given.value;
    double total = 1;
    bool is_one = !strpbrk(at, "xX,");
    for (int axis = 0; axis < 3; axis++) {
        char *end = NULL;
        long long count = strtoll(at, &end, 10);
        if (count < 1 || count > UINT32_MAX ||
            (is_one || axis == 2 ? *end != 0 : !*end || !strchr("xX,", *end))) {
            return refuse_value(given, "a number of cells such as 64, or three such as 64x8x64");
        }
        at = is_one ? at : end + 1;
        cells[axis] = (uint32_t)count;
        total *= (double)count;
    }
    return given.most > 0 && total > given.most
               ? complain(EXIT_WRONG_CALL, "--%s %s is over the limit of %.0f cells in all",
                          given.name, given.value, given.most)
               : EXIT_DONE;
}

int parse_tree_shape(flag given) {
    snell_build_options *build = given.target;
    int status = EXIT_DONE;
    if (given.choices) {
        int index = 0;
        status = parse_choice(with_target(given, &index));
        build->branches = index ? 8 : 2;
    } else {
        const bool is_depth = strcmp(given.name, "max-depth") == 0;
        status = parse_uint32(with_target(given, is_depth ? &build->max_depth : &build->leaf_size));
        build->branches = build->branches ? build->branches : 2;
    }
    if (status == EXIT_DONE && build->branches == 8 && (build->leaf_size || build->max_depth)) {
        return complain(EXIT_WRONG_CALL, "--leaf-size and --max-depth need --branches 2, not 8");
    }
    return status;
}

flags_text spell_shape_flags(const snell_build_options *build) {
    flags_text flags = {""};
    char *end = flags.text;
    const uint32_t *cells = build->grid_cells;
    if (build->quality != SNELL_BALANCED) {
        end += sprintf(end, " --quality %s", quality_names[build->quality]);
    }
    if (build->leaf_size) {
        end += sprintf(end, " --leaf-size %" PRIu32, build->leaf_size);
    }
    if (build->max_depth) {
        end += sprintf(end, " --max-depth %" PRIu32, build->max_depth);
    }
    if (cells[0]) {
        (void)sprintf(end, " --grid-cells %" PRIu32 "x%" PRIu32 "x%" PRIu32, cells[0], cells[1],
                      cells[2]);
    }
    return flags;
}
