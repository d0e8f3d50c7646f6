/* The parts of `snell render`. Each function that returns an int gives an exit status, and has said
 * what is wrong. */
#ifndef SNELL_CLI_RENDER_JOB_H
#define SNELL_CLI_RENDER_JOB_H

#include "../claims.h"
#include "request.h"

typedef enum render_phase { LOAD, BUILD, VIEW, RENDER, WRITE, PHASE_COUNT } render_phase;

/* Sums over all the pictures. */
typedef struct render_totals {
    snell_render_stats stats;
    double seconds[PHASE_COUNT];
    size_t pictures;
    snell_camera camera; /* the last one's */
    float exposure;
    double samples;            /* a pixel, on average, if it was on a film */
    int late_status;           /* of a render whose picture was still worth writing */
    uint64_t *samples_by_rank; /* NULL without --mpi */
} render_totals;

typedef struct render_plan render_plan;

/* One file, whose picture goes to `stem` + `extension`. */
typedef struct render_job {
    const render_request *request;
    const snell_world *cameras; /* those of --cameras, or NULL */
    const char *file, *stem, *extension;
    const char *given_name;  /* of the picture, if the user gave one */
    const render_plan *plan; /* of one of many files; NULL: render_file makes its own */
    bool is_one_of_many;
    render_totals *totals;
} render_job;

/* Under --mpi, many files go each to one rank, and one file to all. */
bool shares_pictures(const render_job *job);

int render_file(const render_job *job);

/* Renders to a folder, and goes on past a file that fails. */
int render_files(render_job job);

/* A file's name without its folder and extension. The caller frees it. */
char *stem_of(const char *file);

/* ---- Views ---- */

/* The cameras from `first` up to `end` of a world's list. With none, there is one automatic view.
 */
typedef struct render_views {
    const snell_world *owner;
    size_t first, end;
    bool are_named; /* in their outputs: by their names if those tell them apart, else by number */
    bool have_good_names;
} render_views;

bool wants_all_views(const render_request *request);
int choose_views(const render_job *job, const snell_world *world, render_views *views);

/* With the flags applied. */
snell_camera view_camera(const render_request *request, const render_views *views, size_t index);

/* The caller frees it. */
char *view_stem(const char *stem, const render_views *views, size_t index);

/* ---- Outputs ---- */

/* The layers in their order, and then the table of ids and the picture, which is written last. The
 * note lies beside a picture only while that is unfinished. */
enum {
    LAYER_OUTPUTS = SNELL_LAYER_COST + 1,
    TABLE_OUTPUT = LAYER_OUTPUTS,
    PICTURE_OUTPUT,
    OUTPUTS,
    UNFINISHED_NOTE = OUTPUTS
};

/* The files of one view. */
typedef struct render_outputs {
    char *stem;
    char *paths[OUTPUTS + 1];   /* NULL: not written */
    char *notices[OUTPUTS + 1]; /* why a path is not the usual one, or NULL */
    bool layers_in_picture;
} render_outputs;

bool outputs_are_finished(const render_outputs *outputs);

/* Whether they can be written. Until the names are final, a file that has a chosen name is passed
 * over, since it may prove to be a texture. */
int check_outputs(const render_job *job, const render_outputs *outputs, bool names_are_final);

/* `picture` may be NULL. */
int write_outputs(const render_job *job, const render_outputs *outputs, const snell_world *world,
                  const snell_picture *picture, const snell_layers *layers, bool is_unfinished);

/* ---- Plans ---- */

/* All that one file makes. A plan must be freed even after a failure. */
struct render_plan {
    uint32_t layers;
    size_t view_count;
    render_outputs *views;
};

/* Finds the layers, and each view's stem. Without a world, it goes by the flags alone. */
int outline_plan(const render_job *job, const snell_world *world, render_plan *plan);
void add_view(render_plan *plan, const char *stem);

/* The files of a run that belong to no one model. */
void claim_shared_inputs(const render_job *job, claims *files);
int claim_shared_outputs(const render_request *request, claims *files);

/* Claims a path for each output of an outlined plan. */
int name_outputs(const render_job *job, claims *files, render_plan *plan);

/* All the steps above, for a run of one file. `world` may be NULL. */
int plan_single_file(const render_job *job, const snell_world *world, render_plan *plan);

void free_plan(render_plan *plan);

/* ---- Statistics ---- */

void add_ray_counts(snell_render_stats *total, const snell_render_stats *part);
int write_stats(const char *path, const render_totals *totals);

#endif
