#include "cluster.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    int rank, size;
    bool joined, failed;
} cluster = {.size = 1};

int own_rank(void) {
    return cluster.rank;
}

int rank_count(void) {
    return cluster.size;
}

#ifdef SNELL_MPI_FILE

#include <dlfcn.h>
#include <mpi.h>

enum { POLL_MICROSECONDS = 200 };

static void *library;
static MPI_Comm everyone;
static MPI_Datatype byte_type;

/* MPI ends the job itself when one of its calls fails. */
#define CALL(function, ...)                                                                        \
    ((void)((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__))

/* Under a launcher that Open MPI cannot talk to, each process takes itself for the whole job. Only
 * the launcher's own variables then show that there are others. */
static int check_launcher(void) {
    static const struct {
        const char *name;
        long when_alone;
    } signs[] = {{"PMI_SIZE", 1},        /* MPICH's Hydra, Intel MPI, Flux, srun --mpi=pmi2 */
                 {"MPI_LOCALNRANKS", 1}, /* Hydra, also where it sets no PMI_SIZE */
                 {"MV2_COMM_WORLD_SIZE", 1},
                 {"SLURM_STEP_NUM_TASKS", 1},
                 {"SLURM_NTASKS", 1},
                 {"PMI_RANK", 0},
                 {"PMI_ID", 0},
                 {"PMIX_RANK", 0},
                 {"SLURM_PROCID", 0},
                 {"PALS_RANKID", 0},
                 {"ALPS_APP_PE", 0}};
    /* Open MPI's mpirun may start one rank within a larger allocation. */
    const char *own_size = getenv("OMPI_COMM_WORLD_SIZE");
    if (cluster.size > 1 || (own_size && strcmp(own_size, "1") == 0)) {
        return EXIT_DONE;
    }
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        const char *value = getenv(signs[i].name);
        if (value && strtol(value, NULL, 10) > signs[i].when_alone) {
            return complain(
                EXIT_FAILED,
                "--mpi: %s is %s, but Open MPI finds no other rank, so each process would "
                "do the whole job; start it with Open MPI's mpirun, or srun --mpi=pmix",
                signs[i].name, value);
        }
    }
    return EXIT_DONE;
}

static int start_mpi(void) {
    library = dlopen(SNELL_MPI_FILE, RTLD_LAZY | RTLD_GLOBAL);
    /* What MPI_COMM_WORLD and MPI_BYTE stand for in Open MPI's mpi.h. */
    everyone = library ? dlsym(library, "ompi_mpi_comm_world") : NULL;
    byte_type = everyone ? dlsym(library, "ompi_mpi_byte") : NULL;
    if (!byte_type) {
        return complain(EXIT_FAILED, "--mpi needs Open MPI, which cannot be loaded: %s", dlerror());
    }
    int level = 0;
    CALL(MPI_Init_thread, NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    CALL(MPI_Comm_rank, everyone, &cluster.rank);
    CALL(MPI_Comm_size, everyone, &cluster.size);
    cluster.joined = true;
    hold_complaints(cluster.rank > 0);
    return level == MPI_THREAD_MULTIPLE
               ? check_launcher()
               : complain(EXIT_FAILED, "--mpi needs an Open MPI that allows threads");
}

static void end_mpi(void) {
    (void)((__typeof__(&MPI_Finalize))dlsym(library, "MPI_Finalize"))();
}

static void broadcast(int rank, void *bytes, size_t size) {
    CALL(MPI_Bcast, bytes, (int)size, byte_type, rank, everyone);
}

void gather_bytes(const void *own, void *all, size_t size) {
    CALL(MPI_Gather, own, (int)size, byte_type, all, (int)size, byte_type, 0, everyone);
}

void send_bytes(int rank, message_tag tag, const void *bytes, size_t size) {
    CALL(MPI_Send, bytes, (int)size, byte_type, rank, (int)tag, everyone);
}

int poll_bytes(message_tag tag, void *bytes, size_t room) {
    int came = 0;
    MPI_Status status;
    /* The first look may only bring a message in. */
    for (int look = 0; look < 2 && !came; look++) {
        CALL(MPI_Iprobe, MPI_ANY_SOURCE, (int)tag, everyone, &came, &status);
    }
    if (!came) {
        (void)usleep(POLL_MICROSECONDS);
        return ANY_RANK;
    }
    CALL(MPI_Recv, bytes, (int)room, byte_type, status.MPI_SOURCE, (int)tag, everyone, &status);
    return status.MPI_SOURCE;
}

#else

static int start_mpi(void) {
    return complain(EXIT_FAILED, "--mpi needs Open MPI, and this Snell was built without that");
}

/* With one rank, nothing calls the rest. */
static void end_mpi(void) {
    abort();
}

static void broadcast(int rank, void *bytes, size_t size) {
    (void)rank, (void)bytes, (void)size, abort();
}

void gather_bytes(const void *own, void *all, size_t size) {
    (void)own, (void)all, (void)size, abort();
}

void send_bytes(int rank, message_tag tag, const void *bytes, size_t size) {
    (void)rank, (void)tag, (void)bytes, (void)size, abort();
}

int poll_bytes(message_tag tag, void *bytes, size_t room) {
    (void)tag, (void)bytes, (void)room, abort();
}

#endif

int join_cluster(void) {
    return cluster.joined ? EXIT_DONE : start_mpi();
}

char *pool_bytes(char *own, size_t *size) {
    if (cluster.size == 1) {
        return own;
    }
    char *all = NULL;
    size_t total = 0;
    for (int rank = 0; rank < cluster.size; rank++) {
        size_t part = *size;
        broadcast(rank, &part, sizeof part);
        all = must_have(realloc(all, total + part + 1));
        if (rank == cluster.rank) {
            memcpy(all + total, own, part);
        }
        broadcast(rank, all + total, part);
        total += part;
    }
    free(own);
    *size = total;
    return all;
}

typedef struct vote {
    uint64_t value;
    int status;
    char complaint[COMPLAINT_SIZE];
} vote;

static int count_votes(const vote *votes, const char *subject) {
    for (int rank = 0; rank < cluster.size; rank++) {
        if (votes[rank].status != EXIT_DONE) {
            return rank ? complain(votes[rank].status, "rank %d: %s", rank, votes[rank].complaint)
                        : votes[rank].status;
        }
    }
    for (int rank = 1; subject && rank < cluster.size; rank++) {
        if (votes[rank].value != votes->value) {
            return complain(EXIT_FAILED, "ranks 0 and %d do not have the same %s", rank, subject);
        }
    }
    return EXIT_DONE;
}

int agree(int status, uint64_t *value, const char *subject) {
    if (cluster.size == 1 || cluster.failed) {
        return status;
    }
    vote own = {value ? *value : 0, .status = status};
    (void)snprintf(own.complaint, sizeof own.complaint, "%s", held_complaint());
    vote *votes = must_have(calloc(cluster.rank ? 1 : (size_t)cluster.size, sizeof own));
    gather_bytes(&own, votes, sizeof own);
    own.status = cluster.rank ? status : count_votes(votes, subject);
    free(votes);
    broadcast(0, &own, offsetof(vote, complaint));
    cluster.failed = own.status != EXIT_DONE;
    if (value) {
        *value = own.value;
    }
    return own.status;
}

/* After an interruption some ranks may be gone, so none waits for another. */
int leave_cluster(int status) {
    if (cluster.joined && status != EXIT_INTERRUPTED) {
        status = agree(status, NULL, NULL);
        end_mpi();
    }
    return status;
}

typedef struct index_server {
    size_t count, sum;
} index_server;

/* Each rank hands in its last result for the next index, until it gets one past the end. */
static void *serve_indices(void *context) {
    index_server *own = context;
    for (size_t next = 0; next < own->count + (size_t)cluster.size;) {
        size_t result = 0;
        const int rank = poll_bytes(TO_COORDINATOR, &result, sizeof result);
        if (rank != ANY_RANK) {
            own->sum += result;
            send_bytes(rank, TO_WORKER, &next, sizeof next);
            next++;
        }
    }
    return NULL;
}

size_t distribute(size_t count, size_t (*work)(void *context, size_t index), void *context) {
    index_server own = {count, 0};
    if (cluster.size == 1) {
        for (size_t i = 0; i < count; i++) {
            own.sum += work(context, i);
        }
        return own.sum;
    }
    const bool serves = cluster.rank == 0;
    pthread_t thread;
    if (serves && pthread_create(&thread, NULL, serve_indices, &own) != 0) {
        exit(complain(EXIT_FAILED, "cannot start a thread"));
    }
    hold_complaints(false);
    for (size_t index = 0, result = 0;; result = work(context, index)) {
        send_bytes(0, TO_COORDINATOR, &result, sizeof result);
        while (poll_bytes(TO_WORKER, &index, sizeof index) == ANY_RANK) {
        }
        if (index >= count) {
            break;
        }
    }
    hold_complaints(!serves);
    if (serves) {
        (void)pthread_join(thread, NULL);
    }
    return own.sum;
}
