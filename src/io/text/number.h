/* Decimal numbers, correctly rounded, whatever the locale. The text ends in a zero byte. Each
 * function returns where the number ends, or NULL if there is none at `text`. */
#ifndef SNELL_IO_TEXT_NUMBER_H
#define SNELL_IO_TEXT_NUMBER_H

#include <stdint.h>

/* Also reads Fortran's exponents, as in 1.5D+00; inf, infinity and nan; and Windows' 1.#INF, 1.#IND
 * and 1.#QNAN. `point` is the decimal separator. */
const char *snl_parse_double(const char *text, char point, double *value);

/* A size of 10^18 or more comes back as some other such size. */
const char *snl_parse_integer(const char *text, int64_t *value);

#endif
