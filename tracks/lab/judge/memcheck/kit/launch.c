/* Starts a sanitized program. Older runtimes crash at random when addresses have
   much entropy, and sanitized frames need more stack than plain ones.
   Given $SCORELINE_TWIN, a journal, it then runs PROGRAM.msan on the same input. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ASAN_ERROR = 199 };

int main(int argc, char **argv) {
    struct rlimit stack;
    (void)argc;
    personality(ADDR_NO_RANDOMIZE);
    if (getrlimit(RLIMIT_STACK, &stack) == 0) {
        stack.rlim_cur = stack.rlim_max < 64 << 20 ? stack.rlim_max : 64 << 20;
        setrlimit(RLIMIT_STACK, &stack);
    }
    const char *journal = getenv("SCORELINE_TWIN");
    pid_t first = journal ? fork() : 0;
    if (first > 0) {
        int status;
        char twin[4096];
        if (waitpid(first, &status, 0) != first || !WIFEXITED(status) || WEXITSTATUS(status) == ASAN_ERROR || lseek(0, 0, SEEK_SET) != 0)
            return 1;
        snprintf(twin, sizeof twin, "%s.msan", argv[1]);
        setenv("SCORELINE_JOURNAL", journal, 1);
        execv(twin, argv + 1);
        return 127;
    }
    execvp(argv[1], argv + 1);
    return 127;
}
