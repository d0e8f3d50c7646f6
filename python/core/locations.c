/* Every point at which rays meet a mesh. Crossings would lose the rays that only touch the rim of
 * an open one, so a filter notes each hit and turns it down, and the search goes on. */
#include "rays.h"

#include "base/order.h"

#include <stdlib.h>

/* Two triangles that meet a ray at one point give values of t that are each within 1e-12 of it. */
static const double SAME_POINT = 1 + 4e-12;

typedef struct note {
    double t;
    uint32_t ray, primitive; /* the ray counts within its part */
} note;

typedef struct notebook {
    note *notes;
    size_t count, room;
    bool out_of_memory;
} notebook;

typedef struct location_job {
    ray_job rays;
    size_t most;
    notebook *books; /* one for each part */
} location_job;

static bool take_note(void *context, size_t ray, const snell_crossing *found) {
    notebook *book = context;
    if (book->count == book->room) {
        note *more = realloc(book->notes, (2 * book->room + 4096) * sizeof *more);
        if (!more) {
            return book->out_of_memory = true;
        }
        book->notes = more;
        book->room = 2 * book->room + 4096;
    }
    book->notes[book->count++] = (note){found->t, (uint32_t)ray, found->primitive};
    return false;
}

static int by_distance(const void *first, const void *second) {
    const note *a = first;
    const note *b = second;
    return a->t != b->t ? (a->t > b->t) - (a->t < b->t)
                        : (a->primitive > b->primitive) - (a->primitive < b->primitive);
}

/* Leaves each ray's first `most` distinct points, by ray and then by t. */
static bool tidy(notebook *book, size_t rays, size_t most) {
    size_t *ends = calloc(rays + 1, sizeof *ends);
    note *sorted = ends ? calloc(book->count + 1, sizeof *sorted) : NULL;
    if (sorted) {
        for (size_t i = 0; i < book->count; i++) {
            ends[book->notes[i].ray + 1]++;
        }
        for (size_t ray = 0; ray < rays; ray++) {
            ends[ray + 1] += ends[ray];
        }
        for (size_t i = 0; i < book->count; i++) {
            sorted[ends[book->notes[i].ray]++] = book->notes[i];
        }
        size_t kept = 0;
        for (size_t ray = 0, next = 0; ray < rays; next = ends[ray++]) {
            snl_sort_short(sorted + next, ends[ray] - next, sizeof *sorted, by_distance);
            for (const size_t first = kept; next < ends[ray] && kept - first < most; next++) {
                if (kept == first || sorted[next].t > sorted[kept - 1].t * SAME_POINT) {
                    sorted[kept++] = sorted[next];
                }
            }
        }
        free(book->notes);
        *book = (notebook){.notes = sorted, .count = kept};
    }
    free(ends);
    return sorted != NULL;
}

static snell_status note_part(const batch *base, part own) {
    const location_job *job = base->context;
    notebook book = {0};
    snell_query query = *own.query;
    query.threads = 1; /* this filter is not pure */
    query.filter = job->most > 1 ? take_note : NULL;
    query.filter_context = &book;
    const snell_ray64 *rays = pack_rays(&job->rays, own);
    snell_hit64 *hits = (void *)((snell_ray64 *)own.scratch + own.count);
    const snell_status status = snell_trace64(base->scene, rays, hits, own.count, &query);
    for (size_t ray = 0; status == SNELL_OK && !query.filter && ray < own.count; ray++) {
        if (hits[ray].primitive != SNELL_NONE) {
            take_note(&book, ray, &(snell_crossing){hits[ray].t, .primitive = hits[ray].primitive});
        }
    }
    book.out_of_memory = book.out_of_memory || (query.filter && !tidy(&book, own.count, job->most));
    job->books[own.first / base->part_length] = book;
    return status;
}

static void read_row(const column *source, size_t row, double numbers[3]) {
    const char *start = source->data + (source->axes ? (npy_intp)row * source->strides[0] : 0);
    for (int axis = 0; axis < 3; axis++) {
        numbers[axis] = *(const double *)(const void *)(start + axis * source->step);
    }
}

/* `places` is where the next hit of each depth goes. Without arrays, this only counts them. */
static void deal_notes(const location_job *job, size_t parts, size_t *places,
                       PyArrayObject **arrays) {
    const batch *base = &job->rays.base;
    for (size_t index = 0; index < parts; index++) {
        const notebook book = job->books[index];
        double ends[2][3] = {{0}};
        for (size_t i = 0, depth = 0; i < book.count; i++) {
            const note own = book.notes[i];
            depth = i > 0 && own.ray == book.notes[i - 1].ray ? depth + 1 : 0;
            const size_t place = places[depth]++;
            if (!arrays) {
                continue;
            }
            const size_t ray = index * base->part_length + own.ray;
            for (int half = 0; depth == 0 && half < 2; half++) {
                read_row(job->rays.ends[half], ray, ends[half]);
            }
            ((npy_intp *)PyArray_DATA(arrays[0]))[place] = own.primitive;
            ((npy_intp *)PyArray_DATA(arrays[1]))[place] = (npy_intp)ray;
            for (int axis = 0; axis < 3; axis++) {
                ((double *)PyArray_DATA(arrays[2]))[3 * place + axis] =
                    ends[0][axis] + own.t * ends[1][axis];
            }
        }
    }
}

static bool join_notes(const location_job *job, size_t parts, PyArrayObject **arrays) {
    size_t total = 0;
    bool enough = true;
    for (size_t i = 0; i < parts; i++) {
        total += job->books[i].count;
        enough = enough && !job->books[i].out_of_memory;
    }
    const size_t depths = total < job->most ? total : job->most;
    size_t *places = enough ? calloc(depths + 1, sizeof *places) : NULL;
    if (!places) {
        return PyErr_NoMemory() != NULL;
    }
    const npy_intp shape[] = {(npy_intp)total, 3};
    const bool made = (arrays[0] = new_records(RECORD_INDEX, 1, shape)) &&
                      (arrays[1] = new_records(RECORD_INDEX, 1, shape)) &&
                      (arrays[2] = new_records(RECORD_DOUBLE, 2, shape));
    if (made) {
        deal_notes(job, parts, places + 1, NULL);
        for (size_t depth = 0; depth < depths; depth++) {
            places[depth + 1] += places[depth];
        }
        deal_notes(job, parts, places, arrays);
    }
    free(places);
    return made;
}

PyObject *python_locations(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (!check_argument_count(count, RAY_ARGUMENTS + 1)) {
        return NULL;
    }
    location_job job = {.most = PyLong_AsSize_t(arguments[RAY_ARGUMENTS])};
    PyArrayObject *arrays[3] = {0};
    bool done = open_rays(&job.rays, arguments, note_part);
    if (done && !(job.rays.base.items.axes == 1 && job.rays.ends[0]->doubles &&
                  job.rays.ends[1]->doubles)) {
        done = raise_status(SNELL_BAD_ARGUMENT, "expected rows of float64") != NULL;
    }
    if (done) {
        job.rays.base.scratch_size += sizeof(snell_hit64);
        const size_t parts = plan_rays(&job.rays);
        job.books = PyMem_Calloc(parts, sizeof *job.books);
        done = job.books ? run_batch(&job.rays.base) && join_notes(&job, parts, arrays)
                         : PyErr_NoMemory() != NULL;
        for (size_t i = 0; job.books && i < parts; i++) {
            free(job.books[i].notes);
        }
        PyMem_Free(job.books);
    }
    return finish_arrays(&job.rays, done, arrays, 3);
}
