#ifndef SNELL_TESTS_SUPPORT_COUNT_H
#define SNELL_TESTS_SUPPORT_COUNT_H

#define COUNT(array) (sizeof(array) / sizeof *(array))

#endif
