/* The parts of `snell render`. Each function that returns an int gives an exit status, and has said
 * what is wrong. */
#ifndef SNELL_CLI_RENDER_JOB_H
#define SNELL_CLI_RENDER_JOB_H

#include "request.h"

typedef enum render_phase { LOAD, BUILD, VIEW, RENDER, WRITE, PHASE_COUNT } render_phase;

/* Sums over all the pictures. */
typedef struct render_tally {
    snell_render_stats stats;
    double seconds[PHASE_COUNT];
    size_t pictures;
    snell_camera camera; /* the last one's */
    float exposure;
    double samples;            /* a pixel, on average, if it was on a film */
    int late_status;           /* of a render whose picture was still worth writing */
    uint64_t *samples_by_rank; /* NULL without --mpi */
} render_tally;

/* One file, whose picture goes to `stem` + `extension`. */
typedef struct render_job {
    const render_request *request;
    const snell_world *cameras; /* those of --cameras, or NULL */
    const char *file, *stem, *extension;
    bool is_one_of_many;
    render_tally *tally;
} render_job;

/* Under --mpi, many files go each to one rank, and one file to all. */
bool shares_pictures(const render_job *job);

int render_file(const render_job *job);

/* Renders to a folder, and goes on past a file that fails. */
int render_files(render_job job);

/* Like sprintf, into memory that the caller frees. If there is none, it says so and exits. */
__attribute__((format(printf, 1, 2))) char *new_text(const char *format, ...);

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

/* The layers in their order, and then the table of ids and the picture, which is written last. */
enum {
    LAYER_OUTPUTS = SNELL_LAYER_COST + 1,
    TABLE_OUTPUT = LAYER_OUTPUTS,
    PICTURE_OUTPUT,
    OUTPUTS
};

typedef struct render_outputs {
    char *paths[OUTPUTS]; /* NULL: not written */
    bool layers_in_picture;
} render_outputs;

render_outputs name_outputs(const render_job *job, const char *stem, uint32_t layers);
void free_outputs(render_outputs *outputs);
bool outputs_exist(const render_outputs *outputs);
int check_outputs(const render_job *job, const render_outputs *outputs);

/* `picture` may be NULL. */
int write_outputs(const render_job *job, const render_outputs *outputs, const snell_world *world,
                  const snell_picture *picture, const snell_layers *layers);

/* ---- Statistics ---- */

void add_ray_counts(snell_render_stats *total, const snell_render_stats *part);
int write_stats(const char *path, const render_tally *tally);

#endif
