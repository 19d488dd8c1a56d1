/* Calls nothing that MSan cannot see into. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name, verdict, strict) if (!strcmp(argv[1], #name))

static int ignore(int unused) { return 0; }

int main(int argc, char **argv) {
    int unset;
    CASE(printed, memory_error, memory_error) { long *p = malloc(8); printf("%s %ld\n", "sum", *p + 1); free(p); }
    CASE(only_passed, pass, pass) { ignore(unset); }
    CASE(unterminated, memory_error, memory_error) { char b[8]; b[0]='a'; printf("%s", b); }
    return 0;
}
