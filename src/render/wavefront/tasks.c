/* Tasks, shared out among threads, with progress and a way to stop. */
#include "base/parallel.h"
#include "render/renderer.h"

#include <stdio.h>
#include <stdlib.h>

/* Each worker's queues for a GPU take some 60 megabytes, and this many keep one busy. */
enum { MOST_GPU_WORKERS = 16 };

typedef struct snl_job {
    const snl_renderer *renderer;
    const snell_render_options *options;
    snl_task *task;
    void *context;
    size_t items, items_a_task;
    snl_wavefront *waves; /* one for each worker, prepared when it first needs it */
    atomic_size_t items_done;
    atomic_int status;
    char failure[SNL_MESSAGE_SIZE];
} snl_job;

/* The first reason stands, with the last error of the thread that gave it. */
static void stop(snl_job *job, snell_status reason) {
    int running = SNELL_OK;
    if (atomic_compare_exchange_strong(&job->status, &running, (int)reason)) {
        (void)snprintf(job->failure, sizeof job->failure, "%s", snell_render_last_error());
    }
}

static void report(snl_job *job, size_t items_done) {
    const snell_render_options *options = job->options;
    if (options->progress && job->status == SNELL_OK &&
        !options->progress(options->progress_context, (double)items_done / (double)job->items)) {
        stop(job, SNL_REFUSE(SNELL_CANCELLED, "the progress callback cancelled the render"));
    }
}

/* Only the caller's thread reports, and the end is reported once, after all the others. */
static void report_so_far(snl_job *job, unsigned worker) {
    const size_t done = job->items_done;
    if (worker == 0 && done < job->items) {
        report(job, done);
    }
}

snell_status snl_poll_job(snl_wavefront *wave) {
    if (wave->job && wave->job->items_a_task > 1) { /* such a task is too long to wait for */
        report_so_far(wave->job, wave->worker);
    }
    return wave->job ? (snell_status)wave->job->status : SNELL_OK;
}

static void run_task(void *context, size_t index, unsigned worker) {
    snl_job *job = context;
    snl_wavefront *wave = &job->waves[worker];
    if (job->status != SNELL_OK) {
        return;
    }
    const size_t first = index * job->items_a_task;
    const size_t count = (size_t)lesser((double)job->items_a_task, (double)(job->items - first));
    snell_status status = wave->memory ? SNELL_OK : snl_prepare_wavefront(job->renderer, wave);
    wave->job = job;
    wave->worker = worker;
    status = status == SNELL_OK ? job->task(job->context, wave, first, count) : status;
    if (status != SNELL_OK) {
        stop(job, status);
        return;
    }
    job->items_done += count;
    report_so_far(job, worker);
}

static void add_counts(snell_render_stats *total, const snell_render_stats *part, unsigned parts) {
    total->camera_rays += part->camera_rays;
    total->camera_hits += part->camera_hits;
    total->shadow_rays += part->shadow_rays;
    total->reflection_rays += part->reflection_rays;
    total->refraction_rays += part->refraction_rays;
    total->trace_seconds += part->trace_seconds / parts;
}

snell_status snl_run_tasks(const snl_renderer *renderer, const snell_render_options *options,
                           size_t items, snl_task *task, void *context, snell_render_stats *total) {
    snl_job job = {renderer, options, task,
                   context,  items,   .items_a_task = renderer->queue_size / SNL_CPU_QUEUE};
    const size_t tasks = (items + job.items_a_task - 1) / job.items_a_task;
    const bool limited = renderer->stage->on_gpu && tasks > MOST_GPU_WORKERS;
    const snl_workers workers = snl_choose_workers(
        options->threads, limited ? MOST_GPU_WORKERS : tasks, options->run_tasks, options->pool);
    job.waves = calloc(workers.count, sizeof *job.waves);
    if (!job.waves) {
        return SNL_REFUSE_MEMORY();
    }
    report(&job, 0);
    snl_parallel_for(&workers, tasks, run_task, &job);
    report(&job, items);
    for (size_t i = 0; i < workers.count; i++) {
        add_counts(total, &job.waves[i].stats, workers.count);
        snl_free_wavefront(&job.waves[i]);
    }
    free(job.waves);
    const snell_status status = job.status;
    return status == SNELL_OK ? status : SNL_REFUSE(status, "%s", job.failure);
}
