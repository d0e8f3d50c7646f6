#include "base/progress.h"

/* Its address names a thread. */
static _Thread_local char this_thread;

void snl_start_progress(snl_progress *progress, snell_progress *tell, void *context,
                        bool from_any_thread) {
    *progress = (snl_progress){tell, context, from_any_thread ? NULL : &this_thread, .units = 1};
}

bool snl_begin_stage(snl_progress *progress, double end, size_t units) {
    progress->start += progress->share;
    progress->share = end - progress->start;
    progress->units = units + 1;
    progress->done = 0;
    return snl_advance(progress, 0);
}

bool snl_advance(snl_progress *progress, size_t units) {
    if (!progress->tell) {
        return true;
    }
    size_t done = atomic_fetch_add(&progress->done, units) + units;
    bool may_tell = !progress->teller || progress->teller == &this_thread;
    if (may_tell && !atomic_exchange(&progress->telling, true)) {
        done = done < progress->units ? done : progress->units;
        double share = progress->start + progress->share * ((double)done / (double)progress->units);
        progress->told = share > progress->told ? share : progress->told;
        if (!progress->cancelled && !progress->tell(progress->context, progress->told)) {
            progress->cancelled = true;
        }
        progress->telling = false;
    }
    return !progress->cancelled;
}

bool snl_finish_progress(snl_progress *progress) {
    progress->told = 1;
    progress->start = progress->share = 0;
    return snl_advance(progress, 0);
}
