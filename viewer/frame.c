/* One picture for the page, as bare sRGB bytes. The page refines by asking for larger ones with
 * more samples, so each has the bits that `snell render` gives. */
#include "exchange.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SECONDS = 120, RAMP_COLORS = 256 };

typedef enum mode { SHADED, PATHS, NORMALS, DEPTH, COST } mode;

static const char *const mode_names[] = {"shaded", "path", "normal", "depth", "cost", NULL};
static const snell_layer layer_of[] = {
    [NORMALS] = SNELL_LAYER_NORMAL, [DEPTH] = SNELL_LAYER_DEPTH, [COST] = SNELL_LAYER_COST};

typedef struct frame {
    atomic_uint *latest; /* of the page that asked */
    unsigned number;
    double deadline;
    snell_render_options options;
    snell_picture picture;
    snell_draw_options colors;
    snell_render_stats stats;
    double ends[2], mean_cost;
} frame;

static bool is_wanted(void *context, double done) {
    (void)done;
    frame *job = context;
    return *job->latest == job->number && viewer_seconds() < job->deadline;
}

static snell_status draw_layer(frame *job, const snell_stage *stage, mode shown) {
    size_t count = (size_t)job->picture.width * job->picture.height;
    void *values = malloc(count * (shown == NORMALS ? 3 : 1) * sizeof(float));
    if (!values) {
        return SNELL_OUT_OF_MEMORY;
    }
    snell_layers layers = {.width = job->picture.width,
                           .height = job->picture.height,
                           .normal = shown == NORMALS ? values : NULL,
                           .depth = shown == DEPTH ? values : NULL,
                           .cost = shown == COST ? values : NULL};
    snell_status status = snell_render_layers(stage, &job->options, &layers, &job->stats);
    if (status == SNELL_OK) {
        status = snell_draw_layer(&layers, layer_of[shown], &job->colors, &job->picture, job->ends);
    }
    for (size_t i = 0; status == SNELL_OK && layers.cost && i < count; i++) {
        job->mean_cost += (double)layers.cost[i] / (double)count;
    }
    free(values);
    return status;
}

static bool is_same_view(const kept_film *kept, const frame *job, const snell_stage *stage) {
    const snell_camera *camera = job->options.camera;
    bool same = kept->stage == stage && kept->width == job->picture.width &&
                kept->height == job->picture.height && kept->camera.fov == camera->fov;
    for (int i = 0; i < 3; i++) {
        same = same && kept->camera.eye[i] == camera->eye[i] &&
               kept->camera.at[i] == camera->at[i] && kept->camera.up[i] == camera->up[i];
    }
    return same;
}

/* A page asks for ever more samples of one view, so the last film is kept, and grows. A frame that
 * uses it takes it away for that time. */
static snell_status trace_paths(frame *job, viewer *app, const snell_stage *stage) {
    const uint32_t samples = job->options.samples;
    kept_film *kept = atomic_exchange(&app->last_film, NULL);
    snell_status status = SNELL_OK;
    if (!kept || !is_same_view(kept, job, stage) ||
        snell_film_describe(kept->film).least_samples > samples) {
        forget_film(kept);
        kept = malloc(sizeof *kept);
        if (!kept) {
            return SNELL_OUT_OF_MEMORY;
        }
        *kept =
            (kept_film){NULL, stage, *job->options.camera, job->picture.width, job->picture.height};
        job->options.integrator = SNELL_PATH;
        job->options.samples = MAX_FRAME_SAMPLES;
        status = snell_film_create(stage, &job->options, kept->width, kept->height, 0, &kept->film);
    }
    const snell_film_goal goal = {samples, .progress = is_wanted, .progress_context = job};
    status = status == SNELL_OK ? snell_film_add_samples(kept->film, &goal, &job->stats) : status;
    status = status == SNELL_OK ? snell_film_develop(kept->film, &job->picture) : status;
    forget_film(status == SNELL_OK ? atomic_exchange(&app->last_film, kept) : kept);
    return status;
}

static void send_frame(exchange *call, const frame *job) {
    const snell_render_stats *stats = &job->stats;
    char header[320];
    (void)snprintf(header, sizeof header,
                   "Snell-Frame: {\"rays\":%.0f,\"seconds\":%g,\"ends\":[%.17g,%.17g],"
                   "\"meanCost\":%g}\r\n",
                   (double)(stats->camera_rays + stats->shadow_rays + stats->reflection_rays +
                            stats->refraction_rays),
                   stats->seconds, job->ends[0], job->ends[1], job->mean_cost);
    reply(call, HTTP_OK, "application/octet-stream", header, job->picture.pixels,
          (size_t)3 * job->picture.width * job->picture.height);
}

void answer_frame(exchange *call) {
    viewer *app = call->app;
    snell_camera camera = get_camera(call);
    snell_settings settings = snell_world_settings(app->options.world);
    frame job = {.latest = &app->frames_asked[get_whole(call, "page", 0, PAGE_SLOTS - 1)],
                 .options = {.camera = &camera,
                             .samples = get_whole(call, "samples", 1, MAX_FRAME_SAMPLES),
                             .depth = settings.depth,
                             .threads = app->options.build.threads,
                             .progress = is_wanted,
                             .progress_context = &job},
                 .picture = {.format = SNELL_RGB_SRGB8,
                             .tone = settings.tone,
                             .exposure = (float)get_real(call, "exposure", -99, 99)},
                 .colors.flags = has_parameter(call, "with-scale") ? 0 : SNELL_DRAW_NO_SCALE};
    get_size(call, &job.picture.width, &job.picture.height);
    mode shown = (mode)get_choice(call, "mode", mode_names);
    if (has_parameter(call, "low")) {
        job.colors.low = get_real(call, "low", -1e300, 1e300);
        job.colors.high = get_real(call, "high", job.colors.low, 1e300);
    }
    const built_stage *built = get_stage(call);
    if (!built) {
        return;
    }
    job.number = ++*job.latest;
    job.deadline = viewer_seconds() + MOST_SECONDS;
    job.picture.pixels = malloc((size_t)3 * job.picture.width * job.picture.height);
    snell_status status = !job.picture.pixels ? SNELL_OUT_OF_MEMORY
                          : shown == PATHS    ? trace_paths(&job, app, built->stage)
                          : shown == SHADED
                              ? snell_render(built->stage, &job.options, &job.picture, &job.stats)
                              : draw_layer(&job, built->stage, shown);
    if (status == SNELL_OUT_OF_MEMORY) {
        refuse(call, HTTP_FAILED, "there is not enough memory for a picture of this size");
    } else if (status == SNELL_CANCELLED && viewer_seconds() >= job.deadline) {
        refuse(call, HTTP_TOO_SLOW, "a picture may take at most %d seconds", MOST_SECONDS);
    } else if (status == SNELL_CANCELLED) {
        reply(call, HTTP_NO_CONTENT, "text/plain", "", "", 0); /* a newer one was asked for */
    } else if (succeeded(call, status)) {
        send_frame(call, &job);
    }
    free(job.picture.pixels);
}

/* The colours from `low` to `high`, drawn by the library so that the page's key is true to them. */
void answer_ramp(exchange *call) {
    mode shown = (mode)(DEPTH + get_choice(call, "mode", mode_names + DEPTH));
    uint32_t costs[RAMP_COLORS];
    float depths[RAMP_COLORS];
    for (int i = 0; i < RAMP_COLORS; i++) {
        costs[i] = (uint32_t)i;
        depths[i] = (float)i;
    }
    uint8_t pixels[RAMP_COLORS][3];
    snell_layers layers = {.width = RAMP_COLORS, .height = 1, .depth = depths, .cost = costs};
    snell_draw_options colors = {.high = RAMP_COLORS - 1, .flags = SNELL_DRAW_NO_SCALE};
    snell_picture picture = {
        .pixels = pixels, .width = RAMP_COLORS, .height = 1, .format = SNELL_RGB_SRGB8};
    if (succeeded(call, snell_draw_layer(&layers, layer_of[shown], &colors, &picture, NULL))) {
        reply(call, HTTP_OK, "application/octet-stream", "", pixels, sizeof pixels);
    }
}
