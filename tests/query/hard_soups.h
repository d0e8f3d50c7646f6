/* Seeded scenes of the kinds on which ray tracers go wrong. Like the rays aimed at them, they have
 * the same bits on every machine. */
#ifndef SNELL_TESTS_QUERY_HARD_SOUPS_H
#define SNELL_TESTS_QUERY_HARD_SOUPS_H

#include "soup.h"
#include "support/random.h"

typedef enum soup_form {
    FORM_SCATTER,    /* triangles of many sizes */
    FORM_LATTICE,    /* corners at small whole numbers, some without area */
    FORM_VOXELS,     /* cubes that share faces */
    FORM_COINCIDENT, /* copies that are turned, reversed, or moved by a rounding error */
    FORM_SLIVERS,
    FORM_GLOBE,   /* a closed, bumpy surface around the origin */
    FORM_TERRACE, /* a grid at a few heights */
    FORM_SPHERES,
    FORM_MIXED, /* triangles, spheres and boxes that touch one another */
    FORM_COUNT
} soup_form;

/* Each form lies within about 8 of the origin until it is moved. Up to PLACE_PER_SHAPE, equal
 * points move alike, so that a closed surface stays closed. */
typedef enum soup_place {
    PLACE_AS_MADE,
    PLACE_RESCALED, /* by an ordinary factor that is no power of two */
    PLACE_ANY_SCALE,
    PLACE_DENORMAL,
    PLACE_AT_LIMIT,
    PLACE_FAR_AWAY,  /* so that few bits tell the corners apart */
    PLACE_STRETCHED, /* a scale for each axis */
    PLACE_PER_SHAPE, /* a scale for each shape */
    PLACE_PER_NUMBER,
    PLACE_COUNT
} soup_place;

/* About `size` shapes. */
soup make_hard_soup(rng *random, soup_form form, soup_place place, size_t size);

/* Moves a number to a float that is at most `steps` floats away. */
float nudge(rng *random, float value, int steps);

/* 2^n, with n between these, both included. */
double random_power_of_two(rng *random, int lowest, int highest);

vec3 random_lattice_point(rng *random, int reach);

#endif
