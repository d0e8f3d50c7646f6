#include "exchange.h"

#include "connections.h"

#include <civetweb.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUE = 8192 };

static const char safety_headers[] =
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n";

void reply(exchange *call, int status, const char *type, const char *headers, const void *body,
           size_t size) {
    if (call->status) {
        return;
    }
    call->status = status;
    await_client(call->connection);
    mg_printf(call->connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s%s\r\n", status,
              mg_get_response_code_text(call->connection, status), type, size, safety_headers,
              headers);
    if (strcmp(mg_get_request_info(call->connection)->request_method, "HEAD") != 0) {
        (void)mg_write(call->connection, body, size);
    }
}

void refuse(exchange *call, int status, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    reply(call, status, "text/plain; charset=utf-8",
          status == HTTP_BAD_METHOD ? "Allow: GET, HEAD\r\n" : "", text, strlen(text));
}

void reply_json(exchange *call, json_t *value) {
    char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    if (text) {
        reply(call, HTTP_OK, "application/json", "", text, strlen(text));
    } else {
        refuse(call, HTTP_FAILED, "there is not enough memory");
    }
    free(text);
    json_decref(value);
}

bool succeeded(exchange *call, snell_status status) {
    if (status != SNELL_OK) {
        refuse(call, status == SNELL_OUT_OF_MEMORY ? HTTP_FAILED : HTTP_BAD_REQUEST, "%s",
               snell_render_last_error());
    }
    return status == SNELL_OK;
}

json_t *json_triple(double x, double y, double z) {
    return json_pack("[fff]", x, y, z);
}

/* Empty if it is absent or too long. */
static int get_text(const exchange *call, const char *name, char text[MAX_VALUE]) {
    int length = mg_get_var(call->query, strlen(call->query), name, text, MAX_VALUE);
    text[length > 0 ? length : 0] = 0;
    return length;
}

bool has_parameter(const exchange *call, const char *name) {
    char text[MAX_VALUE];
    return get_text(call, name, text) != -1;
}

/* Returns how many there are, or -1 unless the text is at most that many with commas between. */
static int parse_numbers(const char *text, int most, double *numbers) {
    for (int count = 0; count < most; count++) {
        char *end = NULL;
        numbers[count] = strtod(text, &end);
        if (end == text || isnan(numbers[count]) || (*end && *end != ',')) {
            return -1;
        }
        if (!*end) {
            return count + 1;
        }
        text = end + 1;
    }
    return -1;
}

void get_numbers(exchange *call, const char *name, int count, double *numbers) {
    char text[MAX_VALUE];
    (void)get_text(call, name, text);
    if (parse_numbers(text, count, numbers) != count) {
        refuse(call, HTTP_BAD_REQUEST, "%s must hold %d number%s", name, count,
               count > 1 ? "s" : "");
        memset(numbers, 0, (size_t)count * sizeof *numbers);
    }
}

int get_list(exchange *call, const char *name, int most, double *numbers) {
    char text[MAX_VALUE];
    const int length = get_text(call, name, text);
    const int count = length == 0 || length == -1 ? 0 : parse_numbers(text, most, numbers);
    if (count < 0) {
        refuse(call, HTTP_BAD_REQUEST, "%s must hold at most %d numbers", name, most);
    }
    return count < 0 ? 0 : count;
}

double get_real(exchange *call, const char *name, double least, double most) {
    double number = 0;
    get_numbers(call, name, 1, &number);
    if (number < least || number > most) {
        refuse(call, HTTP_BAD_REQUEST, "%s must be from %.10g to %.10g", name, least, most);
        return least;
    }
    return number;
}

uint32_t get_whole(exchange *call, const char *name, uint32_t least, uint32_t most) {
    double number = get_real(call, name, least, most);
    if (number != floor(number)) {
        refuse(call, HTTP_BAD_REQUEST, "%s must be a whole number", name);
    }
    return (uint32_t)number;
}

int get_choice(exchange *call, const char *name, const char *const *choices) {
    char text[MAX_VALUE];
    (void)get_text(call, name, text);
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            return i;
        }
    }
    refuse(call, HTTP_BAD_REQUEST, "%s must be a known name, such as %s", name, choices[0]);
    return 0;
}

const built_stage *get_given_stage(exchange *call, snell_structure structure, bool binary) {
    const built_stage *built = call->status ? NULL : find_stage(call->app, structure, binary);
    if (!built) {
        refuse(call, HTTP_FAILED, "%s", snell_render_last_error());
    }
    return built;
}

const built_stage *get_stage(exchange *call) {
    int structure = get_choice(call, "structure", call->app->options.structure_names);
    return get_given_stage(call, (snell_structure)structure, get_whole(call, "binary", 0, 1));
}

snell_camera first_camera(const viewer *app) {
    snell_camera camera = snell_world_camera(app->options.world);
    camera.projection = SNELL_PERSPECTIVE;
    return camera;
}

snell_camera get_camera(exchange *call) {
    snell_camera camera = first_camera(call->app);
    camera.flags &= ~(SNELL_CAMERA_CHOOSE_EYE | SNELL_CAMERA_CHOOSE_AT);
    get_numbers(call, "eye", 3, camera.eye);
    get_numbers(call, "at", 3, camera.at);
    get_numbers(call, "up", 3, camera.up);
    camera.fov = get_real(call, "fov", 1e-6, 179.999);
    return camera;
}

void get_size(exchange *call, uint32_t *width, uint32_t *height) {
    *width = get_whole(call, "width", 1, MAX_FRAME_SIDE);
    *height = get_whole(call, "height", 1, MAX_FRAME_SIDE);
    if (*width * *height > MAX_FRAME_PIXELS) {
        refuse(call, HTTP_BAD_REQUEST, "a picture may have at most %d pixels", MAX_FRAME_PIXELS);
    }
}
