/* The child process that runs Assimp, stb or OpenEXR: no file may harm the caller, whatever kind of
 * program that is. */
#include "format/collada_files.h"
#include "io/bytes.h"
#include "io/image/image_file.h"
#include "io/mesh/assimp/imported.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEGABYTE = 1000000 };

typedef struct limits {
    double seconds; /* in all */
    uint64_t memory;
} limits;

static const limits ample = {60, 1000 * MEGABYTE};

/* A node that holds itself, which Assimp follows until its stack overflows. */
static const collada endless = {
    .libraries = "<library_nodes><node id='n'><instance_node url='#n'/></node></library_nodes>",
    .nodes = "<node><instance_node url='#n'/></node>"};

/* Assimp makes no headway past the x, and lists indices until memory runs out. */
static const collada insatiable = {
    .faces = "<triangles count='1'><input semantic='VERTEX' source='#v'/><p>0 x 2</p></triangles>"};

/* Forty levels of nodes, each of which holds the next twice. */
static const char *save_node_bomb(void) {
    char text[8192] = "<library_nodes>";
    size_t size = strlen(text);
    for (int i = 0; i < 40; i++) {
        size += (size_t)snprintf(text + size, sizeof text - size,
                                 "<node id='n%d'><instance_node url='#n%d'/>"
                                 "<instance_node url='#n%d'/></node>",
                                 i, i + 1, i + 1);
    }
    (void)snprintf(text + size, sizeof text - size, "<node id='n40'/></library_nodes>");
    return save_collada("bomb.dae", (collada){.libraries = text,
                                              .nodes = "<node><instance_node url='#n0'/></node>"});
}

static snell_status load(const char *name) {
    snell_world *world = NULL;
    const snell_status status = snell_world_load(name, NULL, &world);
    snell_world_destroy(world);
    return status;
}

static snell_status ask(snl_decoders *decoders, const char *name, limits most, snl_buffer *reply) {
    snl_file file = {0};
    file.bytes = read_bytes(name, &file.size);
    snl_decoder_job job = snl_assimp_job(&file, "dae", 0);
    job.memory = most.memory;
    job.seconds = most.seconds;
    decoders->each[SNL_ASSIMP].seconds_spent = SNL_SHARED_SECONDS;
    snl_buffer received = {0};
    const snell_status status = snl_run_decoder(decoders, job, reply ? reply : &received);
    free(received.bytes);
    free(file.bytes);
    return status;
}

static void assert_no_child_is_left(void) {
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

/* The id of a process whose parent is this one; 0 if there is none. */
static pid_t find_child(pid_t parent) {
    DIR *processes = opendir("/proc");
    assert_non_null(processes);
    pid_t child = 0;
    for (struct dirent *entry = readdir(processes); entry && !child; entry = readdir(processes)) {
        char text[512];
        (void)snprintf(text, sizeof text, "/proc/%s/stat", entry->d_name);
        FILE *file = fopen(text, "r");
        const char *name_end = file && fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
        if (name_end && strtol(name_end + strlen(") S"), NULL, 10) == parent) {
            child = (pid_t)strtol(text, NULL, 10);
        }
        if (file) {
            fclose(file);
        }
    }
    closedir(processes);
    return child;
}

/* ---- Limits ---- */

static void a_crash_is_a_refusal(void **state) {
    (void)state;
    need_assimp();
    assert_bad_file(save_collada("endless.dae", endless), "Assimp crashed");
    assert_no_child_is_left();
}

static void memory_is_limited(void **state) {
    (void)state;
    need_assimp();
    const char *const names[] = {save_node_bomb(), save_collada("a.dae", insatiable)};
    for (size_t i = 0; i < COUNT(names); i++) {
        snl_decoders decoders = {0};
        assert_refused(ask(&decoders, names[i], (limits){60, 100 * MEGABYTE}, NULL),
                       SNELL_OVER_LIMIT, "memory limit, which is 100 MB");
        snl_stop_decoders(&decoders);
    }
    assert_no_child_is_left();
}

static void time_is_limited_whether_the_child_works_or_waits(void **state) {
    (void)state;
    need_assimp();
    for (int waits = 0; waits < 2; waits++) {
        snl_decoders decoders = {0};
        assert_ok(ask(&decoders, save_collada("a.dae", (collada){0}), ample, NULL));
        const pid_t child = find_child(getpid());
        assert_true(child > 0 && kill(child, waits ? SIGSTOP : 0) == 0);
        assert_refused(ask(&decoders, save_node_bomb(), (limits){0.2, 4 * ample.memory}, NULL),
                       SNELL_OVER_LIMIT, "time limit");
        assert_refused(ask(&decoders, "a.dae", ample, NULL), SNELL_OVER_LIMIT, "earlier file");
        snl_stop_decoders(&decoders);
        assert_no_child_is_left();
    }
}

/* ---- Pictures ---- */

static void a_crash_in_a_picture_library_costs_only_that_picture(void **state) {
    (void)state;
    need_stb();
    need_openexr();
    static const char *const cases[][2] = {{"a.png", "stb crashed"}, {"a.exr", "OpenEXR crashed"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        float pixel[3] = {1, 0, 0};
        assert_ok(snell_write_picture(cases[i][0], &(snell_picture){pixel, 1, .height = 1}, NULL));
        snl_decoders decoders = {0};
        snl_model model = {.decoders = &decoders};
        const snl_found_file found = {.path = cases[i][0]};
        uint32_t id = 0;
        assert_ok(snell_world_create(&model.world));
        assert_ok(snl_load_image(&model, &found, &id));
        const pid_t child = find_child(getpid());
        assert_ok(snl_load_image(&model, &found, &id));
        assert_true(child > 0 && find_child(getpid()) == child && kill(child, SIGSEGV) == 0);
        assert_refused(snl_load_image(&model, &found, &id), SNELL_BAD_FILE, cases[i][1]);
        assert_ok(snl_load_image(&model, &found, &id));
        assert_int_equal(snell_world_describe(model.world).images, 3);
        snl_stop_decoders(&decoders);
        snell_world_destroy(model.world);
        assert_no_child_is_left();
    }
}

/* Its header says one pixel, and its data inflates to 400 MB. */
static void a_picture_gets_only_the_memory_that_its_size_needs(void **state) {
    (void)state;
    need_stb();
    enum { RUNS = 400 * MEGABYTE / 258, DATA_SIZE = RUNS / 4 };
    /* A deflate block whose codes are a bit each for the length 258 and the distance 1, and which
     * begins with a literal zero. Each further byte of zeros is then four runs. */
    static const char start[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0....";
    static const char block[] = "\x78\xda\xec\xc1\x01\x01\0\0\0\x80\x90\xfe\xaf\xee\x08\x0a";
    static const char end[] = "....\0\0\0\0IEND....";
    const size_t size = sizeof start - 1 + 8 + DATA_SIZE + sizeof end - 1;
    char *bytes = must_allocate(size, 1);
    memset(bytes, 0, size);
    char *chunk = (char *)memcpy(bytes, start, sizeof start - 1) + sizeof start - 1;
    store_32(chunk, DATA_SIZE, true);
    memcpy(chunk + 4, "IDAT", sizeof "IDAT");
    memcpy(chunk + 8, block, sizeof block - 1);
    memcpy(chunk + 8 + DATA_SIZE, end, sizeof end - 1);
    save_bytes("bomb.png", bytes, size);
    free(bytes);
    snell_world *world = NULL;
    assert_ok(snell_world_create(&world));
    assert_refused(snell_world_load_image(world, "bomb.png", &(uint32_t){0}), SNELL_OVER_LIMIT,
                   "stb passed its memory limit");
    snell_world_destroy(world);
}

/* ---- Kinds of caller ---- */

static volatile sig_atomic_t child_signals;

static void reap_every_child(int number) {
    const int error = errno;
    child_signals += number == SIGCHLD;
    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
    errno = error;
}

static void handle(int number, void (*handler)(int)) {
    assert_int_equal(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL), 0);
}

static void the_caller_may_reap_children_and_be_interrupted(void **state) {
    (void)state;
    need_assimp();
    save_collada("a.dae", (collada){0});
    save_collada("endless.dae", endless);
    handle(SIGALRM, reap_every_child);
    assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL), 0);
    for (int ignores = 0; ignores < 2; ignores++) {
        handle(SIGCHLD, ignores ? SIG_IGN : reap_every_child);
        assert_ok(load("a.dae"));
        assert_refused(load("endless.dae"), SNELL_BAD_FILE, "Assimp crashed");
    }
    assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
    handle(SIGCHLD, SIG_DFL);
}

static void the_caller_may_have_closed_its_standard_streams(void **state) {
    (void)state;
    need_assimp();
    save_collada("a.dae", (collada){0});
    int kept[3];
    for (int i = 0; i < 3; i++) {
        kept[i] = fcntl(i, F_DUPFD_CLOEXEC, 3);
        close(i);
    }
    const snell_status status = load("a.dae");
    for (int i = 0; i < 3; i++) {
        dup2(kept[i], i);
        close(kept[i]);
    }
    assert_ok(status);
}

static void *load_bad_file(void *name) {
    bool own = true;
    for (int i = 0; i < 3; i++) {
        const bool refused = load(name) == SNELL_BAD_FILE;
        const char *cause = strstr(snell_render_last_error(), "Assimp cannot read it");
        own = own && refused && cause && strstr(cause, name);
    }
    return own ? name : NULL;
}

static void each_thread_gets_its_own_message(void **state) {
    (void)state;
    need_assimp();
    char names[4][16];
    pthread_t threads[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++) {
        char faces[128];
        (void)snprintf(names[i], sizeof names[i], "thread%zu.dae", i);
        (void)snprintf(faces, sizeof faces, "<triangles count='1'><%s/></triangles>", names[i]);
        save_collada(names[i], (collada){.faces = faces});
        assert_int_equal(pthread_create(&threads[i], NULL, load_bad_file, names[i]), 0);
    }
    for (size_t i = 0; i < COUNT(names); i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_ptr_equal(result, names[i]);
    }
}

static void the_child_holds_none_of_the_callers_files_and_can_open_none(void **state) {
    (void)state;
    need_assimp();
    int ends[2];
    assert_true(pipe(ends) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0);
    snl_decoders decoders = {0};
    assert_ok(ask(&decoders, save_collada("a.dae", (collada){0}), ample, NULL));
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0);
    close(ends[0]);

    const pid_t child = find_child(getpid());
    assert_int_equal(getsid(child), child);
    char text[4096] = "";
    (void)snprintf(text, sizeof text, "/proc/%d/limits", child);
    FILE *table = fopen(text, "r");
    assert_non_null(table);
    text[fread(text, 1, sizeof text - 1, table)] = 0;
    fclose(table);
    assert_contains(text, "Max open files            0                    0 ");
    snl_stop_decoders(&decoders);
}

static void the_child_dies_with_a_caller_that_is_killed(void **state) {
    (void)state;
    need_assimp();
    save_collada("a.dae", (collada){0});
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    const pid_t caller = fork();
    if (!caller) {
        snl_decoders decoders = {0};
        _exit(ask(&decoders, "a.dae", ample, NULL) == SNELL_OK && raise(SIGSTOP) == 0);
    }
    int status = 0;
    assert_true(caller > 0 && waitpid(caller, &status, WUNTRACED) == caller && WIFSTOPPED(status));
    /* A child that is stopped, like one in an endless loop, does not see its socket close. */
    const pid_t child = find_child(caller);
    assert_true(child > 0 && kill(child, SIGSTOP) == 0 && kill(caller, SIGKILL) == 0);
    assert_int_equal(waitpid(caller, NULL, 0), caller);
    assert_true(kill(child, SIGCONT) == 0 && waitpid(child, &status, 0) == child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 0), 0);
}

/* ---- Replies ---- */

static snell_status unpack(const snl_buffer *reply, size_t size, size_t changed, uint32_t word) {
    snl_imported scene = {.reply = {must_allocate(size + !size, 1), size}};
    memcpy(scene.reply.bytes, reply->bytes, size);
    if (changed < size) {
        memcpy(scene.reply.bytes + changed, &word, sizeof word);
    }
    const snell_status status = snl_unpack_imported(&scene);
    for (size_t i = 0; status == SNELL_OK && i < scene.meshes.count; i++) {
        const imported_mesh *mesh = &scene.meshes.items[i];
        assert_true(mesh->record->material < scene.materials.count);
        const uint32_t *corner = mesh->corners;
        for (size_t face = 0; face < mesh->record->faces; face++) {
            for (size_t j = 0; j < mesh->face_sizes[face]; j++) {
                assert_true(*corner++ < mesh->record->vertices);
            }
        }
    }
    for (size_t i = 1; status == SNELL_OK && i < scene.nodes.count; i++) {
        const imported_node *node = &scene.nodes.items[i];
        assert_true(node->record->parent < i && strlen(node->name) < node->record->name_size);
        assert_true(!node->record->meshes || node->meshes[0] < scene.meshes.count);
    }
    snl_free_imported(&scene);
    return status;
}

static void a_corrupt_reply_is_refused_or_harmless(void **state) {
    (void)state;
    need_assimp();
    snl_decoders decoders = {0};
    snl_buffer reply = {0};
    assert_ok(ask(&decoders, save_collada("a.dae", (collada){0}), ample, &reply));
    snl_stop_decoders(&decoders);
    assert_ok(unpack(&reply, reply.size, SIZE_MAX, 0));
    for (size_t at = 0; at < reply.size; at += 4) {
        assert_refused(unpack(&reply, at, SIZE_MAX, 0), SNELL_BAD_FILE, "is not valid");
        static const uint32_t words[] = {0, 1, 13, 0x41414141, UINT32_MAX};
        for (size_t i = 0; i < COUNT(words); i++) {
            const snell_status status = unpack(&reply, reply.size, at, words[i]);
            assert_true(status == SNELL_OK || status == SNELL_BAD_FILE);
        }
    }
    free(reply.bytes);
}

static void one_child_decompresses_every_draco_primitive(void **state) {
    (void)state;
    need_assimp();
    enum { PRIMITIVES = 300 };
    FILE *file = fopen("a.gltf", "w");
    assert_non_null(file);
    /* draco_encoder made the buffer from one triangle, with legs of 1.5 along x and y. */
    fputs(
        "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"mesh\": 0}],"
        "\"scenes\": [{\"nodes\": [0]}], \"extensionsRequired\": [\"KHR_draco_mesh_compression\"],"
        "\"buffers\": [{\"byteLength\": 70, \"uri\": \"data:application/octet-stream;base64,"
        "RFJBQ08CAgEBAAAAAwEAAQAAAQf/AREB/wAAAQAJAwAAAAAAwD8AAAAAAAAAAAAAAAAAAMA/"
        "AAAAAAAAAAAAAAAAAAAAAA==\"}],"
        "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": 70}], \"accessors\": ["
        "{\"componentType\": 5125, \"count\": 3, \"type\": \"SCALAR\"},"
        "{\"componentType\": 5126, \"count\": 3, \"type\": \"VEC3\"}], \"meshes\": "
        "[{\"primitives\": [",
        file);
    for (int i = 0; i < PRIMITIVES; i++) {
        fprintf(file,
                "%s{\"indices\": 0, \"attributes\": {\"POSITION\": 1}, \"extensions\": "
                "{\"KHR_draco_mesh_compression\": "
                "{\"bufferView\": 0, \"attributes\": {\"POSITION\": 0}}}}",
                i ? "," : "");
    }
    fputs("]}]}", file);
    assert_int_equal(fclose(file), 0);
    child_signals = 0;
    handle(SIGCHLD, reap_every_child);
    snell_world *world = load_file("a.gltf");
    handle(SIGCHLD, SIG_DFL);
    const snell_world_info info = snell_world_describe(world);
    assert_true(info.triangles == PRIMITIVES && info.upper[0] == 1.5 && info.upper[1] == 1.5);
    assert_true(child_signals <= 1);
    assert_no_child_is_left();
    snell_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_is_a_refusal),
        cmocka_unit_test(memory_is_limited),
        cmocka_unit_test(time_is_limited_whether_the_child_works_or_waits),
        cmocka_unit_test(a_crash_in_a_picture_library_costs_only_that_picture),
        cmocka_unit_test(a_picture_gets_only_the_memory_that_its_size_needs),
        cmocka_unit_test(the_caller_may_reap_children_and_be_interrupted),
        cmocka_unit_test(the_caller_may_have_closed_its_standard_streams),
        cmocka_unit_test(each_thread_gets_its_own_message),
        cmocka_unit_test(the_child_holds_none_of_the_callers_files_and_can_open_none),
        cmocka_unit_test(the_child_dies_with_a_caller_that_is_killed),
        cmocka_unit_test(a_corrupt_reply_is_refused_or_harmless),
        cmocka_unit_test(one_child_decompresses_every_draco_primitive),
    };
    return run_test_array(tests);
}
