/* Checks that several public functions share. Each records its sentence when it fails. */
#ifndef SNELL_QUERY_CHECKS_H
#define SNELL_QUERY_CHECKS_H

#include "base/bits.h"
#include "base/error.h"
#include "base/parallel.h"

#define CHECK_UNUSED_FIELDS(options, flags, name)                                                  \
    check_unused_fields((options)->reserved, sizeof(options)->reserved / sizeof(uint64_t), flags,  \
                        name)

/* A program built for a later release may set what this one does not know. */
SNL_INLINE snell_status check_unused_fields(const uint64_t *reserved, size_t words, uint32_t flags,
                                            const char *name) {
    uint64_t used = 0;
    for (size_t i = 0; i < words; i++) {
        used |= reserved[i];
    }
    if (SNL_RARELY(used)) {
        return SNL_FAIL(SNELL_UNSUPPORTED,
                        "a reserved word of the %s is not zero; zero the struct before filling it",
                        name);
    }
    if (SNL_RARELY(flags)) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "the %s has the unknown flags 0x%x", name,
                        (unsigned)flags);
    }
    return SNELL_OK;
}

SNL_INLINE snell_status check_given(const void *pointer, const char *name) {
    return SNL_RARELY(!pointer) ? SNL_FAIL(SNELL_BAD_ARGUMENT, "the argument `%s` is NULL", name)
                                : SNELL_OK;
}

/* The arrays may be NULL when there is nothing in them. */
SNL_INLINE snell_status check_query(const snell_scene *scene, const snell_ray *rays,
                                    const void *answers, const char *answers_name, size_t count,
                                    const snell_query *query) {
    snell_status status = check_given(scene, "scene");
    if (status == SNELL_OK && count > 0) {
        status = rays ? check_given(answers, answers_name) : check_given(rays, "rays");
    }
    if (status == SNELL_OK && query) {
        status = CHECK_UNUSED_FIELDS(query, query->flags, "snell_query");
    }
    return status;
}

SNL_INLINE snl_workers workers_for_query(const snell_query *query, size_t worthwhile) {
    return query ? snl_choose_workers(query->threads, worthwhile, query->run_tasks, query->pool)
                 : snl_choose_workers(0, worthwhile, NULL, NULL);
}

#endif
