/* Every way in which the library can answer a ray, held to one expected answer. */
#ifndef SNELL_TESTS_QUERY_PATHS_H
#define SNELL_TESTS_QUERY_PATHS_H

#include "hard_rays.h"
#include "oracle.h"
#include "support/status.h"
#include "traversals.h"

/* A soup, rays, and what they must hit. */
typedef struct trial {
    char name[96];
    soup shapes;
    size_t count;
    snell_ray *rays;
    snell_hit *expected;
} trial;

/* Takes over the soup, and leaves the rays and hits to be filled in. */
trial start_trial(const char *name, soup shapes, size_t count);

/* A hard soup and hard rays. The hits are left to be filled in. */
trial start_hard_trial(uint64_t seed, soup_form form, soup_place place, size_t size, size_t count);

/* A closed globe, and inner rays. */
trial start_large_trial(uint64_t seed, soup_place place, size_t size, size_t count);

void end_trial(trial *test);

/* How many of the rays were hard in each way, so that a test can tell that it tested something. */
typedef struct coverage {
    size_t rays, hits, on_edge, half_way, tied, in_a_plane, at_interval_end, behind, denormal;
} coverage;

/* Only u and v come from the library, after they are checked against the exact values. `seen` may
 * be NULL. */
void expect_oracle(trial *test, coverage *seen);

/* For trials too large for the oracle. */
void expect_brute_force(trial *test);

enum { MAX_BUILDS = 32 };

/* Each instruction set of this processor, with each structure and quality; brute force only if
 * asked. */
size_t list_builds(bool with_brute_force, snell_build_options builds[MAX_BUILDS]);

snell_scene *must_build(const soup *shapes, const snell_build_options *options);

/* Prints the ray and the shapes in full. Without `found`, it was an occlusion query that erred. */
void fail_on_ray(const trial *test, size_t index, const snell_hit *found, const char *path);

/* Either array may be NULL. */
void check_answers(const trial *test, const snell_hit *hits, const bool *occluded,
                   const char *path);

/* Both public queries. */
void check_queries(const trial *test, const snell_scene *scene, const snell_query *query);

/* Both queries through every kernel of the default structure and through a third of the others, and
 * in shuffled batches of many sizes. Returns the counters of the runs that asked for packets. */
snl_counters check_every_path(const trial *test, bool with_brute_force);

/* The seeds that a property test tries: $SNELL_TEST_SEEDS of them, or else one. */
uint64_t seed_count(void);

#endif
