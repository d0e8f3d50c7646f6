#include "settings.h"

#include "utility.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Times Snell beside Embree in one process, and writes Markdown tables.\n"
    "The scenes are read from $SNELL_DATA/bench, or else from ../shared/data/bench.\n"
    "\n"
    "  --suites LIST   of scenes, spheres, growth, queries, structures, soak; the first\n"
    "                  three, or only the first if --quick or --scenes is given\n"
    "  --scenes LIST   names from views.tsv, such as sponza,bunny\n"
    "  --rows LIST     of camera, scanline, parallel, shadow, mirror, diffuse, shuffled,\n"
    "                  bounce-shadow, single, build, fast-build, memory, threaded-trace,\n"
    "                  threaded-build; for queries: double-camera, double-diffuse, instances,\n"
    "                  camera-crossings, diffuse-crossings, exposure, nearest, refit; for\n"
    "                  structures: median-build, grid-build, median-single, kd-single, "
    "grid-single\n"
    "  --avx2          hold both sides to AVX2\n"
    "  --chart FILE    draw the scenes' ratios as SVG\n"
    "\n"
    "For tuning; figures made with these are not for quoting:\n"
    "  --quick         one short trial of Embree's modes, no robust mode, two rounds\n"
    "  --no-embree     time Snell alone, as under a profiler\n"
    "  --kernel NAME   force single, stream or packet\n"
    "  --quality NAME  trace on, and grow, a balanced, fast-build or fast-trace tree\n"
    "  --rounds N      take the best of N timings (4)\n"
    "  --size N        a view of N x N pixels, N a multiple of 16 (1024)\n";

static const char *const SUITE_NAMES[] = {"scenes",  "spheres",    "growth",
                                          "queries", "structures", "soak"};
static const char *const KERNEL_NAMES[] = {"automatic", "single", "stream", "packet"};
static const char *const QUALITY_NAMES[] = {"balanced", "fast-build", "fast-trace"};

bool list_has(const char *list, const char *name) {
    for (;; list++) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0) {
            return true;
        }
        list += length;
        if (*list == '\0') {
            return false;
        }
    }
}

static size_t pick_one(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0) {
            return i;
        }
    }
    die("'%s' is none of the names that --help lists", name);
}

static void pick_some(char *list, const char *const *names, size_t count, bool *picked) {
    memset(picked, 0, count * sizeof *picked);
    while (list) {
        picked[pick_one(strsep(&list, ","), names, count)] = true;
    }
}

static void pick_rows(char *list, bool *picked) {
    const char *names[ROW_COUNT];
    for (size_t i = 0; i < ROW_COUNT; i++) {
        names[i] = ROW_GOALS[i].name;
    }
    pick_some(list, names, ROW_COUNT, picked);
}

static unsigned read_multiple(const char *text, unsigned step) {
    enum { LARGEST = 4096 };
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (*end || number == 0 || number > LARGEST || number % step) {
        die("'%s' is not a number from %u to %d in steps of %u", text, step, LARGEST, step);
    }
    return (unsigned)number;
}

static void apply_option(settings *chosen, int letter, char *value) {
    switch (letter) {
    case 'u':
        pick_some(value, SUITE_NAMES, SUITE_COUNT, chosen->suites);
        break;
    case 's':
        chosen->scenes = value;
        break;
    case 'r':
        pick_rows(value, chosen->rows);
        break;
    case 'a':
        chosen->hold_to_avx2 = true;
        break;
    case 'c':
        chosen->chart = value;
        break;
    case 'q':
        chosen->quick = true;
        break;
    case 'e':
        chosen->without_embree = true;
        break;
    case 'k':
        chosen->kernel = (snl_kernel)pick_one(value, KERNEL_NAMES, COUNT_OF(KERNEL_NAMES));
        break;
    case 'l':
        chosen->trace_quality = chosen->growth_quality =
            (snell_quality)pick_one(value, QUALITY_NAMES, COUNT_OF(QUALITY_NAMES));
        break;
    case 'n':
        chosen->rounds = read_multiple(value, 1);
        break;
    case 'z':
        chosen->side = read_multiple(value, 16);
        break;
    default:
        fputs(HELP, letter == 'h' ? stdout : stderr);
        exit(letter == 'h' ? 0 : 2);
    }
}

settings read_settings(int count, char **words) {
    static const struct option OPTIONS[] = {
        {"suites", required_argument, NULL, 'u'},
        {"scenes", required_argument, NULL, 's'},
        {"rows", required_argument, NULL, 'r'},
        {"avx2", no_argument, NULL, 'a'},
        {"chart", required_argument, NULL, 'c'},
        {"quick", no_argument, NULL, 'q'},
        {"no-embree", no_argument, NULL, 'e'},
        {"kernel", required_argument, NULL, 'k'},
        {"quality", required_argument, NULL, 'l'},
        {"rounds", required_argument, NULL, 'n'},
        {"size", required_argument, NULL, 'z'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    settings chosen = {.side = 1024, .trace_quality = SNELL_FAST_TRACE};
    for (size_t i = 0; i < ROW_COUNT; i++) {
        chosen.rows[i] = true;
    }
    for (int letter; (letter = getopt_long(count, words, "", OPTIONS, NULL)) != -1;) {
        apply_option(&chosen, letter, optarg);
    }
    if (optind < count) {
        die("'%s' is not an option; see --help", words[optind]);
    }
    bool *suites = chosen.suites;
    if (!memchr(suites, true, SUITE_COUNT)) {
        suites[SUITE_SCENES] = true;
        suites[SUITE_SPHERES] = suites[SUITE_GROWTH] = !chosen.quick && !chosen.scenes;
    }
    for (row kind = 0; kind < ROW_COUNT; kind++) {
        chosen.rows[kind] &=
            kind < FIRST_QUERY_ROW
                ? suites[SUITE_SCENES] || suites[SUITE_SPHERES]
                : suites[kind < FIRST_STRUCTURE_ROW ? SUITE_QUERIES : SUITE_STRUCTURES];
    }
    if (chosen.rounds == 0) {
        chosen.rounds = chosen.quick ? 2 : 4;
    }
    return chosen;
}
