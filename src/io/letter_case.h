/* Models made on Windows and macOS often name their files in another letter case. */
#ifndef SNELL_IO_LETTER_CASE_H
#define SNELL_IO_LETTER_CASE_H

#include "world/table.h"

#include <limits.h>

/* Replaces each part of the path that does not exist by the entry of its folder that differs only
 * in letter case, and stops at a part that has none. Several such entries give SNELL_IO_FAILED.
 * `listings` keeps each folder's entries, so that it is listed only once. */
snell_status snl_match_letter_case(snl_table *listings, char path[PATH_MAX]);

#endif
