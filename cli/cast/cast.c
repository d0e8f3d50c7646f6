/* snell cast */
#include "cast.h"

#include "../build_flags.h"
#include "../claims.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: snell cast FILE RAYS [flags]\n"
    "\n"
    "Answers a query for each row of RAYS, a CSV or NPY file of any length, or - for standard\n"
    "input. Numbers are doubles throughout. A header may name the columns, in any order.\n"
    "\n"
    "  --query NAME       reads                         writes\n"
    "    trace (default)  ox oy oz dx dy dz [tmin tmax] t primitive geometry instance u v\n"
    "    occluded         the same                      occluded\n"
    "    count-crossings  the same                      crossings\n"
    "    crossings        the same                      a row for each: ray t ... front\n"
    "    contains         x y z                         inside\n"
    "    winding-number   x y z                         winding_number\n"
    "    nearest          x y z                         distance x y z primitive ...\n"
    "    signed-distance  x y z                         distance, negative inside\n"
    "    exposure         x y z [nx ny nz]              unblocked\n"
    "    safe-origins     primitive u v [geometry instance front]   x y z nx ny nz\n"
    "\n"
    "  -o, --output FILE    .csv or .npy (default: CSV on standard output)\n"
    "  --drop-duplicates    counts a face that is there twice once\n" FOLDER_HELP "Rays\n"
    "  --tmin T, --tmax T   for rows that have none (default: 0 and inf)\n"
    "  --cull back|front    passes through faces that are met from that side\n"
    "  --surface            trace adds the point and the normal: x y z nx ny nz\n"
    "  --cost               trace adds boxes_tested boxes_entered primitives_tested\n"
    "Points\n"
    "  --inside RULE        auto, non-zero, winding-number or even-odd (default: auto)\n"
    "  --max-distance D     how far nearest, signed-distance and exposure look\n"
    "Exposure\n"
    "  --directions FILE    rows of dx dy dz [weight], away from the points\n"
    "  --cosine             multiplies each weight by its cosine to the point's normal\n"
    "  --about-normals      directions are in each point's frame, with z along its normal\n"
    "  --landed             adds the weight that lands on each geometry and instance\n"
    "Speed (the answers stay the same, bit for bit)\n" STRUCTURE_HELP BUILD_HELP "\n"
    "Examples:\n"
    "  echo 0,0,5,0,0,-1 | snell cast bunny.ply -\n"
    "  snell cast terrain.ply beams.npy --surface -o returns.npy\n"
    "  snell cast part.stl voxels.csv --query signed-distance -o field.csv\n"
    "  snell cast town.obj roofs.csv --query exposure --directions sun.csv\n";

enum {
    QUERY = 256,
    DROP_DUPLICATES,
    TMIN,
    TMAX,
    CULL,
    SURFACE,
    COST,
    INSIDE,
    MAX_DISTANCE,
    DIRECTIONS,
    COSINE,
    ABOUT_NORMALS,
    LANDED,
    FLAG_END
};

static const struct option flags[] = {{"output", required_argument, NULL, 'o'},
                                      {"query", required_argument, NULL, QUERY},
                                      {"drop-duplicates", no_argument, NULL, DROP_DUPLICATES},
                                      {"tmin", required_argument, NULL, TMIN},
                                      {"tmax", required_argument, NULL, TMAX},
                                      {"cull", required_argument, NULL, CULL},
                                      {"surface", no_argument, NULL, SURFACE},
                                      {"cost", no_argument, NULL, COST},
                                      {"inside", required_argument, NULL, INSIDE},
                                      {"max-distance", required_argument, NULL, MAX_DISTANCE},
                                      {"directions", required_argument, NULL, DIRECTIONS},
                                      {"cosine", no_argument, NULL, COSINE},
                                      {"about-normals", no_argument, NULL, ABOUT_NORMALS},
                                      {"landed", no_argument, NULL, LANDED},
                                      BUILD_FLAGS,
                                      FOLDER_FLAG,
                                      {"help", no_argument, NULL, 'h'},
                                      {0}};

static const unsigned needed_for[FLAG_END] = {[TMIN] = TAKES_RANGE,
                                              [TMAX] = TAKES_RANGE,
                                              [CULL] = TAKES_CULLING,
                                              [SURFACE] = TAKES_HIT_DETAILS,
                                              [COST] = TAKES_HIT_DETAILS,
                                              [INSIDE] = TAKES_INSIDE_RULE,
                                              [MAX_DISTANCE] = TAKES_MAX_DISTANCE,
                                              [DIRECTIONS] = TAKES_DIRECTIONS,
                                              [COSINE] = TAKES_DIRECTIONS,
                                              [ABOUT_NORMALS] = TAKES_DIRECTIONS,
                                              [LANDED] = TAKES_DIRECTIONS};

enum { MODEL_FILE, ROWS_FILE, DIRECTIONS_FILE, INPUT_FILES };

typedef struct request {
    cast job;
    const char *files[INPUT_FILES], *output;
    bool given[FLAG_END];
    double tmin, tmax;
    snell_build_options build;
    double *directions, *weights;
} request;

static int parse_query(flag given, const query_kind **kind) {
    const char *names[QUERY_KINDS + 1] = {0};
    for (int i = 0; i < QUERY_KINDS; i++) {
        names[i] = query_kinds[i].name;
    }
    int index = 0;
    int status = parse_choice(given, names, &index);
    *kind = &query_kinds[status == EXIT_DONE ? index : 0];
    return status;
}

static int parse_limit(flag given, double *limit) {
    char *end = NULL;
    *limit = strtod(given.value, &end);
    return end == given.value || *end || isnan(*limit) ? refuse_value(given, "a number")
                                                       : EXIT_DONE;
}

static int apply(void *context, flag given) {
    static const char *const sides[] = {"back", "front", NULL};
    static const char *const rules[] = {"auto", "non-zero", "winding-number", "even-odd", NULL};
    request *asked = context;
    snell_query *query = &asked->job.query;
    if (is_build_flag(given)) {
        return parse_build_flag(given, &asked->build);
    }
    asked->given[given.code] = true;
    int index = 0;
    int status = EXIT_DONE;
    switch (given.code) {
    case 'o':
        asked->output = strcmp(given.value, "-") == 0 ? NULL : given.value;
        return EXIT_DONE;
    case DIRECTIONS:
        asked->files[DIRECTIONS_FILE] = given.value;
        return EXIT_DONE;
    case QUERY:
        return parse_query(given, &asked->job.kind);
    case TMIN:
        return parse_limit(given, &asked->tmin);
    case TMAX:
        return parse_limit(given, &asked->tmax);
    case MAX_DISTANCE:
        return parse_real(given, 0, INFINITY, &query->max_distance);
    case CULL:
        status = parse_choice(given, sides, &index);
        query->flags = index ? SNELL_CULL_FRONT_FACES : SNELL_CULL_BACK_FACES;
        return status;
    case INSIDE:
        status = parse_choice(given, rules, &index);
        query->inside = (snell_inside_rule)index;
        return status;
    default:
        return EXIT_DONE;
    }
}

static int check_request(request *asked) {
    cast *job = &asked->job;
    for (const struct option *option = flags; option->name; option++) {
        if (option->val < FLAG_END && asked->given[option->val] &&
            needed_for[option->val] & ~job->kind->takes) {
            return complain(EXIT_WRONG_CALL, "--%s means nothing to --query %s", option->name,
                            job->kind->name);
        }
    }
    if (job->kind->takes & TAKES_DIRECTIONS && !asked->given[DIRECTIONS]) {
        return complain(EXIT_WRONG_CALL, "--query exposure needs --directions FILE");
    }
    if (asked->tmin > asked->tmax) {
        return complain(EXIT_WRONG_CALL, "--tmin must not be above --tmax");
    }
    if (asked->given[DIRECTIONS] && strcmp(asked->files[DIRECTIONS_FILE], "-") == 0 &&
        strcmp(asked->files[ROWS_FILE], "-") == 0) {
        return complain(EXIT_WRONG_CALL, "only one file can come from standard input");
    }
    job->with_surface = asked->given[SURFACE];
    job->with_cost = asked->given[COST];
    job->with_landed = asked->given[LANDED];
    job->exposure.flags = (asked->given[COSINE] ? SNELL_EXPOSURE_COSINE : 0) |
                          (asked->given[ABOUT_NORMALS] ? SNELL_EXPOSURE_ABOUT_NORMALS : 0);
    job->query.threads = asked->build.threads;
    asked->build.flags = asked->given[DROP_DUPLICATES] ? SNELL_BUILD_DROP_DUPLICATES : 0;
    return EXIT_DONE;
}

static int keep_directions(request *asked, table *file) {
    const batch *rows = asked->job.rows;
    snell_exposure *exposure = &asked->job.exposure;
    size_t room = exposure->direction_count + BATCH_ROWS;
    double *directions = realloc(asked->directions, 3 * room * sizeof *directions);
    asked->directions = directions ? directions : asked->directions;
    double *weights = realloc(asked->weights, room * sizeof *weights);
    asked->weights = weights ? weights : asked->weights;
    if (!directions || !weights) {
        return lack_memory();
    }
    exposure->directions = directions;
    exposure->weights = weights;
    for (size_t i = 0; i < rows->count; i++) {
        const double *row = rows->values + i * (size_t)direction_layout.count;
        double size = fabs(row[0]) + fabs(row[1]) + fabs(row[2]);
        if (!(size > 0 && size <= SNELL_MAX_COORDINATE && isfinite(row[3]))) {
            file->row_number = rows->numbers[i];
            return refuse_row(file, "the direction is zero, or a number is not finite");
        }
        memcpy(directions + 3 * exposure->direction_count, row, 3 * sizeof *row);
        weights[exposure->direction_count++] = row[3];
    }
    return EXIT_DONE;
}

static int read_directions(request *asked) {
    batch *rows = asked->job.rows;
    table file;
    int status = open_table(asked->files[DIRECTIONS_FILE], &direction_layout, &file);
    for (rows->count = BATCH_ROWS; status == EXIT_DONE && rows->count == BATCH_ROWS;) {
        status = read_rows(&file, (double[]){0, 0, 0, 1}, BATCH_ROWS, rows->values, rows->numbers,
                           &rows->count) ||
                 keep_directions(asked, &file);
    }
    if (status == EXIT_DONE && !asked->job.exposure.direction_count) {
        status = refuse_table(&file, "it holds no directions");
    }
    close_table(&file);
    return status;
}

static int start_output(cast *job) {
    results *out = &job->output;
    int status =
        add_columns(out, job->kind->columns) ||
        add_columns(out, job->with_surface ? "x y z nx ny nz" : "") ||
        add_columns(out,
                    job->with_cost ? "boxes_tested:i boxes_entered:i primitives_tested:i" : "");
    snell_scene_info scene = snell_describe(job->scene);
    size_t targets = job->with_landed ? (size_t)scene.geometries + scene.instances : 0;
    for (size_t i = 0; status == EXIT_DONE && i < targets; i++) {
        bool placed = i >= scene.geometries;
        char name[32];
        (void)snprintf(name, sizeof name, "%s_%zu", placed ? "instance" : "geometry",
                       placed ? i - scene.geometries : i);
        status = add_columns(out, name);
    }
    return status || write_header(out);
}

/* The rules that count crossings are wrong on a flawed mesh, without a sign of it. */
static void warn_of_flaws(const request *asked) {
    const cast *job = &asked->job;
    const snell_inside_rule rule = job->query.inside;
    snell_mesh_report report = {0};
    if ((rule != SNELL_EVEN_ODD && rule != SNELL_NON_ZERO) ||
        snell_check_meshes(job->scene, &report) != SNELL_OK) {
        return;
    }
    const struct {
        size_t count;
        const char *name;
    } flaws[] = {{report.open_edges, "open edges"},
                 {rule == SNELL_EVEN_ODD ? report.duplicate_faces : 0, "duplicate faces"},
                 {rule == SNELL_NON_ZERO ? report.miswound_edges : 0, "miswound edges"}};
    for (size_t i = 0; i < sizeof flaws / sizeof *flaws; i++) {
        if (flaws[i].count) {
            (void)complain(EXIT_DONE, "warning: %s: its %zu %s upset this rule; leave --inside out",
                           asked->files[MODEL_FILE], flaws[i].count, flaws[i].name);
        }
    }
}

static int answer_rows(request *asked) {
    cast *job = &asked->job;
    batch *rows = job->rows;
    const layout *input = job->kind->input;
    const double for_rays[MAX_WANTED] = {
        [RAY_TMIN] = asked->tmin, asked->tmax, [RAY_SKIP] = -1, 0, -1};
    const double for_sites[MAX_WANTED] = {[SITE_INSTANCE] = -1, [SITE_FRONT] = 1};
    const double for_points[MAX_WANTED] = {[SENSOR_NORMAL] = NAN, NAN, NAN};
    const double *defaults = input == &ray_layout    ? for_rays
                             : input == &site_layout ? for_sites
                                                     : for_points;
    int status = EXIT_DONE;
    do {
        status =
            read_rows(&job->input, defaults, BATCH_ROWS, rows->values, rows->numbers, &rows->count);
        for (size_t i = 0; status == EXIT_DONE && i < rows->count; i++) {
            status = job->kind->take_row(job, i, rows->values + i * (size_t)input->count);
        }
        /* Only now, so that a short file with a fault prints nothing. */
        status = status || (job->rows_done ? EXIT_DONE : start_output(job)) ||
                 job->kind->answer(job, rows) || flush_results(&job->output);
        job->rows_done += rows->count;
    } while (status == EXIT_DONE && rows->count == BATCH_ROWS);
    if (status == EXIT_DONE && !job->rows_done) {
        (void)complain(EXIT_DONE, "warning: %s: it holds no rows", job->input.path);
    }
    if (status == EXIT_DONE && job->void_rows) {
        (void)complain(EXIT_DONE,
                       "warning: %s: %s %" PRIu64 ": %s, so it is answered as meeting nothing "
                       "(%" PRIu64 " such in all)",
                       job->input.path, job->input.row_word, job->first_void_row,
                       job->first_void_reason, job->void_rows);
    }
    return status;
}

static int check_output(const request *asked, const snell_world *world) {
    claims files = {0};
    for (int i = 0; i < INPUT_FILES; i++) {
        claim_input(&files, asked->files[i]);
    }
    claim_world(&files, world);
    const int status = claim_given_output(&files, "-o", asked->output ? asked->output : "-");
    free_claims(&files);
    return status;
}

/* The scene is in the file's own coordinates, as doubles. */
static int load_scene(const request *asked, snell_scene **scene) {
    const char *path = asked->files[MODEL_FILE];
    snell_world *world = NULL;
    int status = load_shapes(path, &world);
    status = status == EXIT_DONE ? check_output(asked, world) : status;
    if (status == EXIT_DONE && snell_world_build_scene(world, &asked->build, scene) != SNELL_OK) {
        status = report_failure(path);
    }
    snell_world_destroy(world);
    return status;
}

static int run(request *asked) {
    cast *job = &asked->job;
    job->rows = calloc(1, sizeof *job->rows);
    if (!job->rows) {
        return lack_memory();
    }
    snell_scene *scene = NULL;
    int status = open_table(asked->files[ROWS_FILE], job->kind->input, &job->input) ||
                 (asked->given[DIRECTIONS] && read_directions(asked));
    status = status == EXIT_DONE ? load_scene(asked, &scene) : status;
    if (status == EXIT_DONE) {
        job->scene = scene;
        warn_of_flaws(asked);
        status = answer_rows(asked);
    }
    snell_scene_destroy(scene);
    close_table(&job->input);
    free(job->rows);
    free(asked->directions);
    free(asked->weights);
    return status;
}

int run_cast(int count, char **words) {
    request asked = {.job.kind = query_kinds, .tmax = INFINITY};
    int found = 0;
    int status = read_files(&(grammar){help, ":ho:", flags, apply}, count, words, &asked, 2, 2,
                            asked.files, &found);
    if (status != EXIT_DONE || found < 0 || (status = check_request(&asked)) != EXIT_DONE ||
        (status = check_output(&asked, NULL)) != EXIT_DONE) {
        return status;
    }
    status = open_results(asked.output, &asked.job.output);
    return close_results(&asked.job.output, status == EXIT_DONE ? run(&asked) : status);
}
