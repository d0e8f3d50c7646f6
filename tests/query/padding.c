/* Compiled with -Werror=padded: a public struct with hidden padding fails the build. */
#include <snell/snell.h>
