/* Where the public scenes and models lie. They are not part of the repository. */
#ifndef SNELL_TESTS_SUPPORT_DATA_H
#define SNELL_TESTS_SUPPORT_DATA_H

#include <stdlib.h>

static inline const char *data_folder(void) {
    const char *folder = getenv("SNELL_DATA");
    return folder ? folder : SNELL_SOURCE_DIR "/../shared/data";
}

#endif
