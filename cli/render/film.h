/* A long render: its progress bar, its checkpoints, and Ctrl-C. */
#ifndef SNELL_CLI_RENDER_FILM_H
#define SNELL_CLI_RENDER_FILM_H

#include "../signals.h"
#include "job.h"

typedef struct progress_bar {
    bool shown, drawn;
    double start, drawn_at;
    double done_at_start; /* what a checkpoint brought says nothing of the speed */
} progress_bar;

progress_bar start_bar(const render_request *request, double done);

/* A snell_progress. At 1 it wipes the bar away. */
bool draw_bar(void *bar, double done);

typedef struct long_render {
    const render_job *job;
    const snell_stage *stage;
    snell_render_options options;
    const snell_picture *picture;
    snell_film *film;
    snell_render_stats *stats; /* of this process's work */
    progress_bar bar;
    double saved_at;
    bool is_unfinished; /* the same command would add to the picture */
} long_render;

/* Fills the picture. After an interruption that is the one so far, and the totals' late_status says
 * so. */
int render_on_film(long_render *work);

bool is_out_of_time(const long_render *work);
int create_film(const long_render *work, snell_film **film);
void show_progress(long_render *work, double samples_done);

/* Saves the checkpoint, if there is one and it is due. */
int keep_checkpoint(long_render *work);

/* Fills rank 0's film with the help of every rank. */
int share_film(long_render *work);

#endif
