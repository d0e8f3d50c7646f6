/* One request and its reply. */
#ifndef SNELL_VIEWER_EXCHANGE_H
#define SNELL_VIEWER_EXCHANGE_H

#include "state.h"

#include <jansson.h>

enum { MAX_FRAME_SIDE = 4096, MAX_FRAME_PIXELS = 3840 * 2160, MAX_FRAME_SAMPLES = 1024 };

enum {
    HTTP_OK = 200,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILED = 500,
    HTTP_TOO_SLOW = 503
};

typedef struct exchange {
    viewer *app;
    struct mg_connection *connection;
    const char *query;
    int status; /* of the reply; 0 until it is sent */
} exchange;

/* Only the first reply is sent, so a handler may read all its parameters and then look at `status`.
 * `headers` are whole lines. */
void reply(exchange *call, int status, const char *type, const char *headers, const void *body,
           size_t size);
__attribute__((format(printf, 3, 4))) void refuse(exchange *call, int status, const char *format,
                                                  ...);
/* Takes the value over. NULL stands for a lack of memory. */
void reply_json(exchange *call, json_t *value);

/* Each of these refuses a bad parameter, and then gives a value that is in range. */
bool has_parameter(const exchange *call, const char *name);
void get_numbers(exchange *call, const char *name, int count, double *numbers); /* any but NaN */
/* A list of up to `most` such numbers, which may be absent. Returns how many there are. */
int get_list(exchange *call, const char *name, int most, double *numbers);
double get_real(exchange *call, const char *name, double least, double most);
uint32_t get_whole(exchange *call, const char *name, uint32_t least, uint32_t most);
int get_choice(exchange *call, const char *name, const char *const *choices);

/* NULL once anything has been refused. */
const built_stage *get_given_stage(exchange *call, snell_structure structure, bool binary);
/* The same, from `structure` and `binary`. */
const built_stage *get_stage(exchange *call);
/* The world's, but always in perspective, which is all that the page can draw over. */
snell_camera first_camera(const viewer *app);
/* That, with `eye`, `at`, `up` and `fov`. */
snell_camera get_camera(exchange *call);
/* From `width` and `height`. */
void get_size(exchange *call, uint32_t *width, uint32_t *height);

/* Refuses unless the status of a call of render.h is SNELL_OK. */
bool succeeded(exchange *call, snell_status status);

json_t *json_triple(double x, double y, double z);
#define JSON_TRIPLE(xyz) json_triple((xyz)[0], (xyz)[1], (xyz)[2])

/* The handlers. */
void answer_model(exchange *call);
void answer_camera(exchange *call);
void answer_structure(exchange *call);
void answer_frame(exchange *call);
void answer_ramp(exchange *call);
void answer_rays(exchange *call);
void answer_steps(exchange *call);
void answer_level(exchange *call);
void answer_object_costs(exchange *call);
void answer_plane(exchange *call);
void answer_plane_ray(exchange *call);
void answer_plane_splits(exchange *call);
void answer_edge(exchange *call);

#endif
