#include "film.h"

#include "cluster.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.1

progress_bar start_bar(const render_request *request, double done) {
    const double now = seconds_now();
    return (progress_bar){!request->quiet && own_rank() == 0 && isatty(STDERR_FILENO), false, now,
                          now - REDRAW_SECONDS, done};
}

bool draw_bar(void *bar, double done) {
    static const char full[] = "########################################";
    const int width = sizeof full - 1;
    progress_bar *own = bar;
    const double now = seconds_now();
    if (done >= 1 && own->drawn) {
        fputs("\r\033[K", stderr);
        own->drawn = false;
    } else if (done < 1 && own->shown && now >= own->drawn_at + REDRAW_SECONDS) {
        fprintf(stderr, "\r[%-*.*s] %3d%%", width, (int)(done * width), full, (int)(100 * done));
        if (done > own->done_at_start && now > own->start + 3 * REDRAW_SECONDS) {
            const double left = (now - own->start) * (1 - done) / (done - own->done_at_start);
            const long whole = lround(ceil(fmin(left, 1e9)));
            fprintf(stderr, "  %ld:%02ld:%02ld left", whole / 3600, whole / 60 % 60, whole % 60);
        }
        fputs("\033[K", stderr);
        own->drawn = true;
        own->drawn_at = now;
    }
    return true;
}

bool is_out_of_time(const long_render *work) {
    return work->options.seconds > 0 && seconds_now() - work->bar.start >= work->options.seconds;
}

void show_progress(long_render *work, double samples_done) {
    const double limit = work->options.seconds;
    const double of_time = limit > 0 ? (seconds_now() - work->bar.start) / limit : 0;
    (void)draw_bar(&work->bar, fmin(fmax(samples_done, of_time), 0.9999));
}

int create_film(const long_render *work, snell_film **film) {
    const snell_picture *picture = work->picture;
    const bool alpha = picture->format == SNELL_RGBA_FLOAT || picture->format == SNELL_RGBA_SRGB8;
    snell_render_options options = work->options;
    options.flags &= own_rank() ? ~SNELL_RENDER_DENOISE : ~0U;
    return snell_film_create(work->stage, &options, picture->width, picture->height,
                             alpha ? SNELL_FILM_TRANSPARENT : 0, film) == SNELL_OK
               ? EXIT_DONE
               : report_failure(work->job->file);
}

/* An earlier version's samples of what is now another picture stay as they are. If more are wanted,
 * asking for them gives the reason. */
static int leave_outdated(const long_render *work) {
    return snell_film_add_samples(work->film, NULL, NULL) == SNELL_OK
               ? EXIT_DONE
               : complain(EXIT_FAILED, "%s: %s. It is left as it is; name another to start again",
                          work->job->request->checkpoint, snell_render_last_error());
}

static int save_checkpoint(long_render *work) {
    if (snell_film_describe(work->film).outdated) {
        return leave_outdated(work);
    }
    const char *path = work->job->request->checkpoint;
    const bool failed = path && snell_film_save(work->film, path) != SNELL_OK;
    work->saved_at = seconds_now();
    return failed ? report_failure(NULL) : EXIT_DONE;
}

int keep_checkpoint(long_render *work) {
    const bool due = seconds_now() - work->saved_at >= work->job->request->checkpoint_seconds;
    return due ? save_checkpoint(work) : EXIT_DONE;
}

static int resume(long_render *work) {
    const render_request *request = work->job->request;
    const char *path = request->checkpoint;
    if (!path || own_rank() || access(path, F_OK) != 0) {
        return EXIT_DONE;
    }
    if (snell_film_resume(work->film, path) != SNELL_OK) {
        return complain(EXIT_FAILED, "%s; remove it, or name another", snell_render_last_error());
    }
    if (!request->quiet) {
        say("resuming from %s, with %.4g samples a pixel", path,
            snell_film_describe(work->film).mean_samples);
    }
    const bool outdated = snell_film_describe(work->film).outdated;
    return outdated && shares_pictures(work->job) ? leave_outdated(work) : EXIT_DONE;
}

static bool watch(void *context, double done) {
    long_render *work = context;
    /* A call with a time limit tells the share of its time. */
    const bool timed = work->options.seconds > 0 || work->job->request->checkpoint;
    if (!timed) {
        show_progress(work, done);
    } else if (work->bar.shown && seconds_now() >= work->bar.drawn_at + REDRAW_SECONDS) {
        const snell_film_info info = snell_film_describe(work->film);
        show_progress(work, info.mean_samples / info.samples);
    }
    return !was_interrupted();
}

static int fill_film(long_render *work) {
    for (;;) {
        const snell_film_info info = snell_film_describe(work->film);
        if (info.least_samples == info.samples || info.outdated || was_interrupted() ||
            (info.least_samples && is_out_of_time(work))) {
            return EXIT_DONE;
        }
        const render_request *request = work->job->request;
        const double now = seconds_now();
        const double until =
            fmin(work->options.seconds > 0 ? work->bar.start + work->options.seconds : INFINITY,
                 request->checkpoint ? work->saved_at + request->checkpoint_seconds : INFINITY);

        const snell_film_goal goal = {.seconds = isfinite(until) ? fmax(until - now, 1e-3) : 0,
                                      .progress = watch,
                                      .progress_context = work};
        const snell_status status = snell_film_add_samples(work->film, &goal, work->stats);
        if (status != SNELL_OK && status != SNELL_CANCELLED) {
            return report_failure(work->job->file);
        }
        if (keep_checkpoint(work) != EXIT_DONE) {
            return EXIT_FAILED;
        }
    }
}

/* Even after a failure, what is done is worth keeping. */
static int finish(long_render *work, int status) {
    const render_request *request = work->job->request;
    const snell_film_info info = snell_film_describe(work->film);
    const int saved = save_checkpoint(work);
    if (status != EXIT_DONE) {
        return status;
    }
    if (snell_film_develop(work->film, work->picture) != SNELL_OK) {
        return report_failure(work->job->file);
    }
    /* A time limit finishes a picture, unless a checkpoint lets the next run go on to a stated
     * number of samples. */
    work->is_unfinished =
        info.least_samples < info.samples &&
        (was_interrupted() || info.outdated || (request->checkpoint && work->options.samples));
    work->job->totals->samples = info.mean_samples;
    work->job->totals->late_status = saved;
    if (was_interrupted()) {
        work->job->totals->late_status = complain(
            EXIT_INTERRUPTED,
            "interrupted; writing the picture so far, with %.4g samples a pixel%s",
            info.mean_samples,
            request->checkpoint && saved == EXIT_DONE ? ". The same command resumes it" : "");
    } else if (work->options.seconds > 0 && !request->quiet) {
        say("%.4g samples a pixel", info.mean_samples);
    }
    return EXIT_DONE;
}

static int expose(long_render *work) {
    const snell_film_info info = snell_film_describe(work->film);
    (void)signal(SIGINT, SIG_DFL); /* a script's background job starts with it ignored */
    catch_endings(note_interruption);
    work->bar = start_bar(work->job->request,
                          work->options.seconds > 0 ? 0 : info.mean_samples / info.samples);
    work->saved_at = work->bar.start;
    int status = shares_pictures(work->job) ? share_film(work) : fill_film(work);
    (void)draw_bar(&work->bar, 1);
    status = own_rank() && shares_pictures(work->job) ? status : finish(work, status);
    if (!was_interrupted()) {
        catch_endings(SIG_DFL);
    }
    return status;
}

int render_on_film(long_render *work) {
    int status = create_film(work, &work->film);
    status = status == EXIT_DONE ? resume(work) : status;
    if (shares_pictures(work->job)) {
        uint64_t fingerprint =
            snell_film_fingerprint(work->film) + snell_film_describe(work->film).samples;
        status = agree(status, &fingerprint, "scene, camera and settings");
    }
    status = status == EXIT_DONE ? expose(work) : status;
    snell_film_destroy(work->film);
    return status;
}
