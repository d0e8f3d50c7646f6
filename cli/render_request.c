#include "render_request.h"

#include "flags.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: snell render FILE [flags]\n"
    "\n"
    "Makes a picture of a model (.ply, .stl, .obj) or a scene file (.json). Whatever the file and\n"
    "the flags leave open is chosen: a view that fills the frame, and lights that show the shape.\n"
    "\n"
    "Picture\n"
    "  -o, --output FILE    .png, or .pfm for linear floats (default: FILE's name with .png)\n"
    "  --size WxH           in pixels (default: 1280x960)\n"
    "  --samples N          rays a pixel; 1 goes through its centre (default: 4)\n"
    "  --seed N             shifts the samples within the pixel (default: 0)\n"
    "  --exposure STOPS     brightens a PNG, or darkens it if negative (default: 0)\n"
    "Camera\n"
    "  --eye X,Y,Z          where it stands\n"
    "  --at X,Y,Z           what it looks at\n"
    "  --up X,Y,Z           which way is up, or x, y or z (default: z for STL and terrain, else "
    "y)\n"
    "  --fov DEGREES        the vertical angle of view (default: 40, or wider in a room)\n"
    "Light\n"
    "  --light X,Y,Z        adds a white lamp that suits any scale; may be repeated\n"
    "  --sky R,G,B          the background, which also lights the scene; 1,1,1 is white\n"
    "  --depth N            the longest chain of rays, counting the camera's (default: 8)\n"
    "  --opaque-shadows     glass casts full shadows\n"
    "  --integrator whitted\n"
    "Speed (the picture stays the same, bit for bit)\n"
    "  --threads N          (default: 0, which is every core)\n"
    "  --structure NAME     sah or brute (default: sah)\n"
    "  --quality NAME       balanced, fast-build or fast-trace (default: balanced)\n"
    "  --isa NAME           best, portable, avx2, avx512 or neon (default: best)\n"
    "  --device cpu\n"
    "Reports\n"
    "  --stats FILE         counts of rays, times and the camera, as JSON; - for standard output\n"
    "  -q, --quiet          no progress bar, and no name of the picture\n"
    "\n"
    "Examples:\n"
    "  snell render bunny.ply\n"
    "  snell render terrain.ply --up z --size 1920x1080 -o terrain.png\n"
    "  snell render room.obj --eye 0,1.6,4 --at 0,1,0 --fov 55 --light 1,2.4,2\n"
    "  snell render glass.json --samples 16 --depth 16 --stats -\n";

enum {
    SIZE = 256,
    SAMPLES,
    SEED,
    EXPOSURE,
    EYE,
    AT,
    UP,
    FOV,
    LIGHT,
    SKY,
    DEPTH,
    OPAQUE_SHADOWS,
    INTEGRATOR,
    THREADS,
    STRUCTURE,
    QUALITY,
    ISA,
    DEVICE,
    STATS,
    /* These names are kept for features that this version lacks. */
    CAMERA,
    LAYERS,
    MPI,
    SPD
};

static const struct option flags[] = {{"output", required_argument, NULL, 'o'},
                                      {"size", required_argument, NULL, SIZE},
                                      {"samples", required_argument, NULL, SAMPLES},
                                      {"seed", required_argument, NULL, SEED},
                                      {"exposure", required_argument, NULL, EXPOSURE},
                                      {"eye", required_argument, NULL, EYE},
                                      {"at", required_argument, NULL, AT},
                                      {"up", required_argument, NULL, UP},
                                      {"fov", required_argument, NULL, FOV},
                                      {"light", required_argument, NULL, LIGHT},
                                      {"sky", required_argument, NULL, SKY},
                                      {"depth", required_argument, NULL, DEPTH},
                                      {"opaque-shadows", no_argument, NULL, OPAQUE_SHADOWS},
                                      {"integrator", required_argument, NULL, INTEGRATOR},
                                      {"threads", required_argument, NULL, THREADS},
                                      {"structure", required_argument, NULL, STRUCTURE},
                                      {"quality", required_argument, NULL, QUALITY},
                                      {"isa", required_argument, NULL, ISA},
                                      {"device", required_argument, NULL, DEVICE},
                                      {"stats", required_argument, NULL, STATS},
                                      {"quiet", no_argument, NULL, 'q'},
                                      {"help", no_argument, NULL, 'h'},
                                      {"camera", optional_argument, NULL, CAMERA},
                                      {"layers", optional_argument, NULL, LAYERS},
                                      {"mpi", no_argument, NULL, MPI},
                                      {"spd", no_argument, NULL, SPD},
                                      {0}};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static int parse_size(flag given, snell_picture *picture) {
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
    if (dot && isalpha((unsigned char)dot[1]) && !strchr(given.value, ',')) {
        return complain(EXIT_WRONG_CALL, "this version reads no sky from a file; give --sky R,G,B");
    }
    double levels[3];
    int status = parse_triple(given, "0.6,0.7,0.9", levels);
    for (int i = 0; status == EXIT_DONE && i < 3; i++) {
        if (levels[i] < 0 || levels[i] > 1e29) {
            return refuse_value(given, "levels from 0 to 1e29");
        }
        request->sky.radiance[i] = (float)levels[i];
    }
    request->has_sky = true;
    return status;
}

static int parse_light(flag given, render_request *request) {
    if (request->light_count == MAX_LIGHTS) {
        return complain(EXIT_WRONG_CALL, "--light may be given %d times; put more in a scene file",
                        MAX_LIGHTS);
    }
    return parse_triple(given, "2,4,3", request->lights[request->light_count++]);
}

static int parse_count(flag given, uint32_t least, uint32_t most, uint32_t *count) {
    uint64_t number = 0;
    int status = parse_whole(given, least, most, &number);
    *count = (uint32_t)number;
    return status;
}

static int parse_exposure(flag given, float *exposure) {
    double stops = 0;
    int status = parse_real(given, -100, 100, &stops);
    *exposure = status == EXIT_DONE ? (float)stops : 0;
    return status;
}

/* The names are in the order of the library's enums. */
static int parse_method(flag given, snell_build_options *build) {
    int index = 0;
    int status = EXIT_DONE;
    bool lacking = false;
    if (given.code == QUALITY) {
        status = parse_choice(given, CHOICES("balanced", "fast-build", "fast-trace"), &index);
        build->quality = (snell_quality)index;
    } else if (given.code == ISA) {
        status = parse_choice(given, CHOICES("best", "portable", "avx2", "avx512", "neon"), &index);
        build->isa = (snell_isa)index;
    } else if (given.code == STRUCTURE) {
        status = parse_choice(given, CHOICES("sah", "median", "kd", "grid", "brute"), &index);
        build->structure = (snell_structure)index;
        lacking = index != SNELL_SAH && index != SNELL_BRUTE_FORCE;
    } else {
        status = parse_choice(
            given, given.code == DEVICE ? CHOICES("cpu", "gpu") : CHOICES("whitted", "path"),
            &index);
        lacking = index != 0;
    }
    if (status == EXIT_DONE && lacking) {
        return complain(EXIT_WRONG_CALL, "--%s %s is not supported in this version", given.name,
                        given.value);
    }
    return status;
}

static int apply(void *context, flag given) {
    render_request *request = context;
    switch (given.code) {
    case 'o':
        request->output = given.value;
        return EXIT_DONE;
    case 'q':
        request->quiet = true;
        return EXIT_DONE;
    case STATS:
        request->stats = given.value;
        return EXIT_DONE;
    case OPAQUE_SHADOWS:
        request->render.flags |= SNELL_RENDER_OPAQUE_SHADOWS;
        return EXIT_DONE;
    case SIZE:
        return parse_size(given, &request->picture);
    case SAMPLES:
        return parse_count(given, 1, SNELL_MAX_SAMPLES, &request->render.samples);
    case DEPTH:
        return parse_count(given, 1, SNELL_MAX_DEPTH, &request->render.depth);
    case THREADS:
        return parse_count(given, 0, 65536, &request->render.threads);
    case SEED:
        return parse_whole(given, 0, UINT64_MAX, &request->render.seed);
    case EXPOSURE:
        return parse_exposure(given, &request->picture.exposure);
    case EYE:
        request->camera.flags &= ~(uint64_t)SNELL_CAMERA_CHOOSE_EYE;
        return parse_triple(given, "0,1,5", request->camera.eye);
    case AT:
        request->camera.flags &= ~(uint64_t)SNELL_CAMERA_CHOOSE_AT;
        return parse_triple(given, "0,1,0", request->camera.at);
    case UP:
        return parse_up(given, request->camera.up);
    case FOV:
        return parse_real(given, 0, 180, &request->camera.fov);
    case LIGHT:
        return parse_light(given, request);
    case SKY:
        return parse_sky(given, request);
    case INTEGRATOR:
    case STRUCTURE:
    case QUALITY:
    case ISA:
    case DEVICE:
        return parse_method(given, &request->build);
    default:
        return complain(EXIT_WRONG_CALL, "--%s is not supported in this version", given.name);
    }
}

int read_render_request(int count, char **words, render_request *request) {
    *request = (render_request){.picture = {.width = 1280, .height = 960},
                                .camera = snell_world_camera(NULL)};
    int status =
        read_words(&(grammar){help, ":ho:q", flags, apply}, count, words, request, &request->file);
    request->build.threads = request->render.threads;
    return status;
}
