#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int twice(int n);

__attribute__((noinline)) static void done(void) { exit(0); }

int main(int count, char **words) {
    int n = atoi(words[1]);
    assert(twice(n) == n + n);
    puts("all passed");
    if (n == 4) done();
    return 0;
}
