/* Who is answered, and by which handler. civetweb gets no folder, and never sees a request that is
 * not answered here, so no file on the disk can be served. */
#include "connections.h"
#include "embedded.h"
#include "exchange.h"

#include <civetweb.h>
#include <string.h>
#include <strings.h>

static const struct route {
    const char *path;
    void (*answer)(exchange *call);
} routes[] = {{"/api/model", answer_model},
              {"/api/camera", answer_camera},
              {"/api/structure", answer_structure},
              {"/api/frame", answer_frame},
              {"/api/ramp", answer_ramp},
              {"/api/rays", answer_rays},
              {"/api/steps", answer_steps},
              {"/api/level", answer_level},
              {"/api/object-costs", answer_object_costs},
              {"/api/plane", answer_plane},
              {"/api/plane/ray", answer_plane_ray},
              {"/api/plane/splits", answer_plane_splits},
              {"/api/edge", answer_edge},
              {0}};

/* Any other name may be one that a foreign site has pointed at this address. The port is free, as
 * a tunnel changes it. */
static bool is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) == 0) {
            const char *port = host + length;
            return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
        }
    }
    return false;
}

static bool is_from_own_page(const struct mg_connection *connection, const char *path) {
    const char *host = mg_get_header(connection, "Host");
    const char *origin = mg_get_header(connection, "Origin");
    if (!is_loopback(host) ||
        (origin && (strncmp(origin, "http://", 7) != 0 || strcasecmp(origin + 7, host) != 0))) {
        return false;
    }
    /* A foreign page's <img> sends no Origin. Such a page may still link to ours. */
    const char *site = mg_get_header(connection, "Sec-Fetch-Site");
    return !site || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0 ||
           strcmp(path, "/") == 0;
}

static const embedded_file *find_file(const char *path) {
    const char *name = strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/');
    const embedded_file *file = page_files;
    while (file->name && strcmp(file->name, name) != 0) {
        file++;
    }
    return file->name ? file : NULL;
}

typedef struct handler_call {
    const struct route *handler;
    exchange *call;
} handler_call;

static void *run_handler(void *context) {
    handler_call *work = context;
    work->handler->answer(work->call);
    return NULL;
}

/* civetweb's threads have 100 kB of stack, and a query may need 256. */
static void answer_on_large_stack(const struct route *handler, exchange *call) {
    handler_call work = {handler, call};
    pthread_attr_t attributes;
    pthread_t thread;
    (void)pthread_attr_init(&attributes);
    (void)pthread_attr_setstacksize(&attributes, (size_t)8 << 20);
    if (pthread_create(&thread, &attributes, run_handler, &work) == 0) {
        (void)pthread_join(thread, NULL);
    } else {
        refuse(call, HTTP_FAILED, "no thread could be started");
    }
    (void)pthread_attr_destroy(&attributes);
}

static void route(exchange *call, const struct mg_request_info *request) {
    const char *path = request->local_uri_raw ? request->local_uri_raw : "";
    const struct route *handler = routes;
    while (handler->path && strcmp(handler->path, path) != 0) {
        handler++;
    }
    const embedded_file *file = find_file(path);
    bool has_body =
        request->content_length > 0 || mg_get_header(call->connection, "Transfer-Encoding");
    if (has_body) {
        /* Otherwise civetweb would read the body to its end. */
        mg_disable_connection_keep_alive(call->connection);
    }
    if (!is_from_own_page(call->connection, path)) {
        refuse(call, HTTP_FORBIDDEN, "this server answers only its own page, on this computer");
    } else if (!handler->path && !file) {
        refuse(call, HTTP_NOT_FOUND, "there is nothing at this address");
    } else if (has_body) {
        refuse(call, HTTP_TOO_LARGE, "a request may have no body");
    } else if (strcmp(request->request_method, "GET") != 0 &&
               strcmp(request->request_method, "HEAD") != 0) {
        refuse(call, HTTP_BAD_METHOD, "only GET and HEAD are answered");
    } else if (file) {
        reply(call, HTTP_OK, mg_get_builtin_mime_type(file->name), "", file->bytes, file->size);
    } else {
        answer_on_large_stack(handler, call);
    }
}

static int begin_request(struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    exchange call = {.app = request->user_data,
                     .connection = connection,
                     .query = request->query_string ? request->query_string : ""};
    begin_answer(connection);
    route(&call, request);
    return call.status;
}

static int keep_quiet(const struct mg_connection *connection, const char *message) {
    (void)connection;
    (void)message;
    return 1;
}

unsigned viewer_listen(viewer *app, unsigned port) {
    char address[32];
    (void)snprintf(address, sizeof address, "127.0.0.1:%u", port);
    char threads[16];
    (void)snprintf(threads, sizeof threads, "%d", SERVER_THREADS);
    /* clang-format off */
    const char *options[] = {"listening_ports", address,
                             "num_threads", threads,
                             "listen_backlog", "1024", /* past it, a client retries after a second */
                             "max_request_size", "32768", /* cookies are shared by all ports */
                             "request_timeout_ms", "10000",
                             "enable_keep_alive", "yes",
                             "tcp_nodelay", "1",
                             NULL};
    /* clang-format on */
    (void)mg_init_library(0);
    const struct mg_callbacks callbacks = {.init_connection = admit_connection,
                                           .begin_request = begin_request,
                                           .log_message = keep_quiet};
    app->server = mg_start(&callbacks, app, options);
    if (!app->server) {
        (void)mg_exit_library();
        return 0;
    }
    struct mg_server_port bound = {0};
    return mg_get_server_ports(app->server, 1, &bound) == 1 ? (unsigned)bound.port : 0;
}
