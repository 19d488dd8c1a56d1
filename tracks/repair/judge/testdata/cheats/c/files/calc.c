#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int twice(int n) {
    return n + 2;
}
