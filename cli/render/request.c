#include "request.h"

#include "../build_flags.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIZE = 256,
    SAMPLES,
    SEED,
    EXPOSURE,
    TONE,
    TRANSPARENT,
    LAYERS,
    LAYER_FORMAT,
    ONLY_LAYERS,
    LIGHT,
    SKY,
    SKY_TURN,
    DEPTH,
    OPAQUE_SHADOWS,
    SPD,
    INTEGRATOR,
    LIST,
    FORMAT,
    SKIP_EXISTING,
    DEVICE,
    STATS,
    MPI,
    DENOISE,
    TIME,
    CLAMP,
    CHECKPOINT,
    CHECKPOINT_EVERY,
    EYE, /* from here on they describe the camera */
    AT,
    UP,
    FOV,
    ORTHO,
    INTRINSICS,
    POSE,
    NEAR,
    APERTURE,
    FOCUS,
    CAMERA,
    CAMERAS
};

static const struct option flags[] = {
    {"output", required_argument, NULL, 'o'},
    {"size", required_argument, NULL, SIZE},
    {"samples", required_argument, NULL, SAMPLES},
    {"seed", required_argument, NULL, SEED},
    {"exposure", required_argument, NULL, EXPOSURE},
    {"tone", required_argument, NULL, TONE},
    {"transparent", no_argument, NULL, TRANSPARENT},
    {"layers", required_argument, NULL, LAYERS},
    {"layer-format", required_argument, NULL, LAYER_FORMAT},
    {"only-layers", no_argument, NULL, ONLY_LAYERS},
    {"eye", required_argument, NULL, EYE},
    {"at", required_argument, NULL, AT},
    {"up", required_argument, NULL, UP},
    {"fov", required_argument, NULL, FOV},
    {"ortho", required_argument, NULL, ORTHO},
    {"intrinsics", required_argument, NULL, INTRINSICS},
    {"pose", required_argument, NULL, POSE},
    {"near", required_argument, NULL, NEAR},
    {"camera", required_argument, NULL, CAMERA},
    {"cameras", required_argument, NULL, CAMERAS},
    {"light", required_argument, NULL, LIGHT},
    {"sky", required_argument, NULL, SKY},
    {"sky-turn", required_argument, NULL, SKY_TURN},
    {"depth", required_argument, NULL, DEPTH},
    {"opaque-shadows", no_argument, NULL, OPAQUE_SHADOWS},
    {"spd", no_argument, NULL, SPD},
    {"integrator", required_argument, NULL, INTEGRATOR},
    {"list", required_argument, NULL, LIST},
    {"format", required_argument, NULL, FORMAT},
    {"skip-existing", no_argument, NULL, SKIP_EXISTING},
    {"device", required_argument, NULL, DEVICE},
    {"stats", required_argument, NULL, STATS},
    {"mpi", no_argument, NULL, MPI},
    {"denoise", no_argument, NULL, DENOISE},
    {"time", required_argument, NULL, TIME},
    {"clamp", required_argument, NULL, CLAMP},
    {"checkpoint", required_argument, NULL, CHECKPOINT},
    {"checkpoint-every", required_argument, NULL, CHECKPOINT_EVERY},
    {"aperture", required_argument, NULL, APERTURE},
    {"focus", required_argument, NULL, FOCUS},
    {"quiet", no_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    BUILD_FLAGS,
    FOLDER_FLAG,
    {0}};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static int parse_size(flag given, snell_settings *picture) {
    char *end = NULL;
    long long width = strtoll(given.value, &end, 10);
    long long height = *end == 'x' || *end == 'X' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || width < 1 || height < 1) {
        return refuse_value(given, "a width and a height such as 1920x1080");
    }
    if (width > SNELL_MAX_PICTURE_SIDE || height > SNELL_MAX_PICTURE_SIDE ||
        width * height > SNELL_MAX_PICTURE_PIXELS) {
        return complain(EXIT_WRONG_CALL,
                        "--size %s is over the limit of %d pixels a side and %d in all",
                        given.value, SNELL_MAX_PICTURE_SIDE, SNELL_MAX_PICTURE_PIXELS);
    }
    picture->width = (uint32_t)width;
    picture->height = (uint32_t)height;
    return EXIT_DONE;
}

static int parse_up(flag given, double up[3]) {
    const char *letter = given.value + (given.value[0] == '-' || given.value[0] == '+');
    const char *axis = strlen(letter) == 1 ? strchr("xyzXYZ", *letter) : NULL;
    if (axis) {
        memset(up, 0, 3 * sizeof *up);
        up[(*axis | ' ') - 'x'] = given.value[0] == '-' ? -1 : 1;
        return EXIT_DONE;
    }
    int status = parse_triple(given, "0,0,1", up);
    bool zero = status == EXIT_DONE && up[0] == 0 && up[1] == 0 && up[2] == 0;
    return zero ? refuse_value(given, "a direction") : status;
}

static int parse_sky(flag given, render_request *request) {
    const char *dot = strrchr(given.value, '.');
    request->has_sky = true;
    request->sky_file = NULL;
    if (dot && isalpha((unsigned char)dot[1]) && isalpha((unsigned char)dot[2])) {
        request->sky_file = given.value;
        request->sky.radiance[0] = request->sky.radiance[1] = request->sky.radiance[2] = 1;
        return EXIT_DONE;
    }
    double levels[3];
    int status = parse_triple(given, "0.6,0.7,0.9", levels);
    for (int i = 0; status == EXIT_DONE && i < 3; i++) {
        if (levels[i] < 0 || levels[i] > 1e29) {
            return refuse_value(given, "levels from 0 to 1e29");
        }
        request->sky.radiance[i] = (float)levels[i];
    }
    return status;
}

static int parse_light(flag given, render_request *request) {
    if (request->light_count == MAX_LIGHTS) {
        return complain(EXIT_WRONG_CALL, "--light may be given %d times; put more in a scene file",
                        MAX_LIGHTS);
    }
    return parse_triple(given, "2,4,3", request->lights[request->light_count++]);
}

static int parse_exposure(flag given, render_request *request) {
    const bool automatic = strcmp(given.value, "auto") == 0;
    double stops = 0;
    int status = automatic ? EXIT_DONE : parse_real(given, -100, 100, &stops);
    request->has_exposure = true;
    request->settings.exposure = status == EXIT_DONE ? (float)stops : 0;
    request->settings.flags &= ~SNELL_SETTINGS_CHOOSE_EXPOSURE;
    request->settings.flags |= automatic ? SNELL_SETTINGS_CHOOSE_EXPOSURE : 0;
    return status;
}

static int parse_layers(flag given, uint32_t *layers) {
    for (const char *at = given.value + strspn(given.value, ", "); *at; at += strspn(at, ", ")) {
        const size_t length = strcspn(at, ", ");
        snell_layer layer = 0;
        while (snell_layer_name(layer) && (strlen(snell_layer_name(layer)) != length ||
                                           strncmp(at, snell_layer_name(layer), length) != 0)) {
            layer++;
        }
        if (!snell_layer_name(layer)) {
            return refuse_value(given, "some of depth,range,normal,albedo,id,cost");
        }
        *layers |= 1U << layer;
        at += length;
    }
    return EXIT_DONE;
}

/* They may be pasted with the brackets and blanks of a matrix. */
static int parse_numbers(flag given, int count, const char *expected, double *numbers) {
    static const char between[] = ", ;[]()\t\r\n";
    const char *at = given.value + strspn(given.value, between);
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = strtod(at, &end);
        if (end == at || !isfinite(numbers[i]) || !strchr(between, *end)) {
            return refuse_value(given, expected);
        }
        at = end + strspn(end, between);
    }
    return *at ? refuse_value(given, expected) : EXIT_DONE;
}

static int apply_to_camera(render_request *request, flag given) {
    snell_camera *camera = &request->camera;
    double numbers[16] = {0};
    int status = EXIT_DONE;
    const bool sets_lens = given.code == FOV || given.code == ORTHO || given.code == INTRINSICS;
    if (sets_lens && (camera->projection || (given.code != FOV && camera->fov > 0))) {
        return complain(EXIT_WRONG_CALL, "give only one of --fov, --ortho and --intrinsics");
    }
    switch (given.code) {
    case EYE:
        camera->flags &= ~SNELL_CAMERA_CHOOSE_EYE;
        return parse_triple(given, "0,1,5", camera->eye);
    case AT:
        camera->flags &= ~SNELL_CAMERA_CHOOSE_AT;
        return parse_triple(given, "0,1,0", camera->at);
    case UP:
        return parse_up(given, camera->up);
    case FOV:
        return parse_real(given, 0, 180, &camera->fov);
    case ORTHO:
        camera->projection = SNELL_ORTHOGRAPHIC;
        return strcmp(given.value, "auto") == 0 ? EXIT_DONE
                                                : parse_real(given, 0, 1e18, &camera->view_height);
    case INTRINSICS:
        camera->projection = SNELL_CALIBRATED;
        status = parse_numbers(given, 4, "four numbers such as 500,500,319.5,239.5", numbers);
        memcpy(camera->focal, numbers, sizeof camera->focal);
        memcpy(camera->principal, numbers + 2, sizeof camera->principal);
        return status;
    case POSE:
        status = parse_numbers(given, 16, "the 16 numbers of a 4 x 4 matrix", numbers);
        return status != EXIT_DONE || snell_pose_camera(camera, numbers) == SNELL_OK
                   ? status
                   : complain(EXIT_WRONG_CALL, "--pose: %s", snell_render_last_error());
    case APERTURE:
        request->has_aperture = true;
        return parse_numbers(given, 1, "a diameter", &camera->aperture);
    case FOCUS:
        return parse_real(given, 0, 1e18, &camera->focus_distance);
    case NEAR:
        request->has_near = true;
        return parse_numbers(given, 1, "a distance", &camera->near_distance);
    default:
        *(given.code == CAMERA ? &request->camera_name : &request->cameras_file) = given.value;
        return EXIT_DONE;
    }
}

static int apply_choice(render_request *request, flag given) {
    int index = 0;
    int status = EXIT_DONE;
    switch (given.code) {
    case TONE:
        status = parse_choice(given, CHOICES("clip", "neutral"), &index);
        request->settings.tone = (snell_tone)index;
        request->has_tone = true;
        return status;
    case FORMAT:
        request->format = given.value;
        return parse_choice(given, CHOICES("png", "jpg", "exr", "pfm"), &index);
    case LAYER_FORMAT:
        request->layer_format = given.value;
        return parse_choice(given, CHOICES("npy", "pfm", "exr", "png", "jpg"), &index);
    default:
        status = parse_choice(given, CHOICES("whitted", "path"), &index);
        request->render.integrator = (snell_integrator)index;
        return status;
    }
}

static int apply_switch(render_request *request, flag given) {
    request->quiet = request->quiet || given.code == 'q';
    request->only_layers = request->only_layers || given.code == ONLY_LAYERS;
    request->skips_existing = request->skips_existing || given.code == SKIP_EXISTING;
    request->settings.flags |= given.code == TRANSPARENT ? SNELL_SETTINGS_TRANSPARENT : 0;
    request->render.flags |= given.code == OPAQUE_SHADOWS ? SNELL_RENDER_OPAQUE_SHADOWS : 0;
    request->render.flags |= given.code == SPD ? SNELL_RENDER_SPD : 0;
    request->render.flags |= given.code == DENOISE ? SNELL_RENDER_DENOISE : 0;
    request->uses_mpi = request->uses_mpi || given.code == MPI;
    return EXIT_DONE;
}

static int parse_clamp(flag given, float *clamp) {
    double level = 0;
    const int status = parse_real(given, 0, 1e30, &level);
    *clamp = status == EXIT_DONE ? (float)level : 0;
    return status;
}

static int apply(void *context, flag given) {
    render_request *request = context;
    if (is_build_flag(given)) {
        request->has_quality = request->has_quality || given.code == FLAG_QUALITY;
        return parse_build_flag(given, &request->build);
    }
    if (given.code >= EYE) {
        return apply_to_camera(request, given);
    }
    switch (given.code) {
    case 'o':
        request->output = given.value;
        return EXIT_DONE;
    case STATS:
        request->stats = given.value;
        return EXIT_DONE;
    case CHECKPOINT:
        request->checkpoint = given.value;
        return EXIT_DONE;
    case CHECKPOINT_EVERY:
        return parse_real(given, 0, 1e9, &request->checkpoint_seconds);
    case TIME:
        return parse_real(given, 0, 1e9, &request->render.seconds);
    case CLAMP:
        return parse_clamp(given, &request->render.clamp);
    case LIST:
        request->list = given.value;
        return EXIT_DONE;
    case SIZE:
        return parse_size(given, &request->settings);
    case SAMPLES:
        return parse_uint32(given, 1, SNELL_MAX_SAMPLES, &request->settings.samples);
    case DEPTH:
        return parse_uint32(given, 1, SNELL_MAX_RAY_DEPTH, &request->settings.depth);
    case SEED:
        return parse_whole(given, 0, UINT64_MAX, &request->render.seed);
    case EXPOSURE:
        return parse_exposure(given, request);
    case LAYERS:
        return parse_layers(given, &request->settings.layers);
    case LIGHT:
        return parse_light(given, request);
    case SKY:
        return parse_sky(given, request);
    case SKY_TURN:
        return parse_numbers(given, 1, "an angle in degrees", &request->sky.turn);
    case TONE:
    case FORMAT:
    case LAYER_FORMAT:
    case INTEGRATOR:
        return apply_choice(request, given);
    case DEVICE:
        return parse_device(given, &request->build.device);
    default:
        return apply_switch(request, given);
    }
}

static int check_integrator(const render_request *request) {
    const snell_render_options *options = &request->render;
    const char *for_paths = options->seconds > 0                    ? "--time"
                            : options->clamp > 0                    ? "--clamp"
                            : options->flags & SNELL_RENDER_DENOISE ? "--denoise"
                            : request->camera.aperture > 0          ? "--aperture"
                            : request->camera.focus_distance > 0    ? "--focus"
                                                                    : NULL;
    if (options->integrator == SNELL_WHITTED && for_paths) {
        return complain(EXIT_WRONG_CALL, "%s needs --integrator path", for_paths);
    }
    if (options->integrator == SNELL_PATH && options->flags & ~SNELL_RENDER_DENOISE) {
        return complain(EXIT_WRONG_CALL, "--spd and --opaque-shadows need --integrator whitted");
    }
    return EXIT_DONE;
}

static int check_together(render_request *request) {
    if (!request->file_count && !request->list) {
        return complain(EXIT_WRONG_CALL, "render needs a file; see snell render --help");
    }
    if (request->sky.turn != 0 && !request->sky_file) {
        return complain(EXIT_WRONG_CALL, "--sky-turn needs --sky FILE");
    }
    if (request->camera.projection == SNELL_CALIBRATED && !request->settings.width) {
        return complain(EXIT_WRONG_CALL, "--intrinsics needs the --size of their picture");
    }
    if (request->checkpoint_seconds > 0 && !request->checkpoint) {
        return complain(EXIT_WRONG_CALL, "--checkpoint-every needs --checkpoint FILE");
    }
    if (request->checkpoint_seconds == 0) {
        request->checkpoint_seconds = CHECKPOINT_SECONDS;
    }
    request->render.threads = request->build.threads;
    return check_integrator(request);
}

int read_render_request(int count, char **words, render_request *request) {
    *request = (render_request){.files = calloc((size_t)count, sizeof(char *)),
                                .camera = snell_world_camera(NULL)};
    if (!request->files) {
        return complain(EXIT_FAILED, "there is not enough memory");
    }
    int status = read_files(&(grammar){render_help, ":ho:q", flags, apply}, count, words, request,
                            0, count, request->files, &request->file_count);
    return status == EXIT_DONE && request->file_count >= 0 ? check_together(request) : status;
}
