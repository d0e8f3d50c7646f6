/* Confines the process, and then answers requests on standard input, which is a socket. */
#define _GNU_SOURCE /* NOLINT: for syscall */
#include "io/mesh/assimp/child/child.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FUNCTIONS(each)                                                                            \
    each(aiImportFileExWithProperties) each(aiReleaseImport) each(aiGetErrorString)                \
        each(aiCreatePropertyStore) each(aiSetImportPropertyInteger) each(aiGetMaterialString)     \
            each(aiGetMaterialFloatArray) each(aiGetMaterialIntegerArray)

/* Not standard output, so that nothing which Assimp prints can be taken for a reply. */
static FILE *replies;

static void reply(assimp_outcome outcome, const char *text) {
    fwrite(&(assimp_reply){outcome, strlen(text)}, sizeof(assimp_reply), 1, replies);
    fputs(text, replies);
    fflush(replies);
}

static _Noreturn void run_out_of_memory(void) {
    reply(ASSIMP_NO_MEMORY, "");
    _exit(1);
}

/* snl_open_plugin reports through this, and nothing else here does. */
void snl_set_render_error(const char *format, ...) {
    char message[SNL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reply(ASSIMP_MISSING, message);
}

/* Stays within the hard limit that the caller's process has. */
static void set_limit(int resource, uint64_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = most < limit.rlim_max ? most : limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

static void detach_from_caller(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "snell-assimp");
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    /* If the machine runs out of memory, the kernel then ends this process and not the caller. */
    FILE *score = fopen("/proc/self/oom_score_adj", "w");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
    /* RLIMIT_CORE would not stop a core that is piped to a crash reporter. */
    prctl(PR_SET_DUMPABLE, 0);
}

/* Assimp would catch std::bad_alloc, and then report it as damage or go on without the data. */
static void notice_lack_of_memory(void *assimp) {
    typedef void handler(void);
    handler *(*set_new_handler)(handler *) = dlsym(assimp, "_ZSt15set_new_handlerPFvvE");
    if (set_new_handler) {
        set_new_handler(run_out_of_memory);
    }
}

static void import(void *assimp, const struct aiPropertyStore *settings, const lone_file *file) {
    struct aiFileIO files = offer_lone_file(file);
    const struct aiScene *scene = SNL_FROM(assimp, aiImportFileExWithProperties)(
        file->name, aiProcess_ValidateDataStructure | aiProcess_FlipUVs, &files, settings);
    if (!scene) {
        reply(ASSIMP_REFUSED, SNL_FROM(assimp, aiGetErrorString)());
        return;
    }
    const assimp_reply header = {ASSIMP_DONE, write_scene(NULL, assimp, scene)};
    fwrite(&header, sizeof header, 1, replies);
    write_scene(replies, assimp, scene);
    fflush(replies);
    SNL_FROM(assimp, aiReleaseImport)(scene);
}

static bool serve(void *assimp, const struct aiPropertyStore *settings) {
    assimp_request request;
    if (fread(&request, sizeof request, 1, stdin) != 1) {
        return false;
    }
    /* The caller keeps the time. This limit is for when the caller is suspended. */
    set_limit(RLIMIT_CPU, request.seconds + 2);
    set_limit(RLIMIT_AS, request.memory);
    char *bytes = malloc(request.size);
    if (!bytes) {
        run_out_of_memory();
    }
    const bool whole = fread(bytes, 1, request.size, stdin) == request.size;
    if (whole) {
        import(assimp, settings, &(lone_file){request.name, bytes, request.size});
    }
    free(bytes);
    return whole;
}

int main(void) {
    static const char *const names[] = {FUNCTIONS(SNL_PLUGIN_NAME) NULL};
    static char buffer[1 << 16];
    detach_from_caller();
    replies = fdopen(STDIN_FILENO, "w");
    void *assimp = NULL;
    if (!replies || setvbuf(replies, buffer, _IOFBF, sizeof buffer) != 0 ||
        snl_open_plugin("Assimp", SNELL_ASSIMP_FILE, names, &assimp) != SNELL_OK) {
        return 1;
    }
    /* From here on no file can be opened. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    notice_lack_of_memory(assimp);
    struct aiPropertyStore *settings = SNL_FROM(assimp, aiCreatePropertyStore)();
    /* Otherwise Assimp makes up triangles for a file that has only nodes. */
    SNL_FROM(assimp, aiSetImportPropertyInteger)(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    reply(ASSIMP_DONE, "");
    while (serve(assimp, settings)) {
    }
    return 0;
}
