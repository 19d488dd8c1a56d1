/* Has the fault that its argument names, or none. It is both C and C++. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *kept;

int main(int argc, char **argv) {
    const char *fault = argv[argc - 1];
    kept = (int *)malloc(2 * sizeof *kept);
    kept[0] = 1;
    if (!strcmp(fault, "invalid_access"))
        kept[2] = 1;
    if (!strcmp(fault, "lost"))
        kept = NULL;
    if (!strcmp(fault, "open_descriptor"))
        open("/dev/null", O_RDONLY);
    if (kept)
        printf("%d\n", kept[!strcmp(fault, "uninitialised")]);
    if (strcmp(fault, "reachable"))
        free(kept);
    return 0;
}
