/* gcc accepts a nested function, and clang does not. */
#include <stdio.h>

#define CASE(name, verdict, strict)

int main(void) {
    CASE(gcc_only, memory_error, memory_error) int twice(void) { int n; if (n) puts("set"); return 0; } return twice();
}
