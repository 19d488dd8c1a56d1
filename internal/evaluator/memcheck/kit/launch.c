/* Starts a sanitized program. Older runtimes crash at random when addresses have
   much entropy, and sanitized frames need more stack than plain ones. */
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct rlimit stack;
    (void)argc;
    personality(ADDR_NO_RANDOMIZE);
    if (getrlimit(RLIMIT_STACK, &stack) == 0) {
        stack.rlim_cur = stack.rlim_max < 64 << 20 ? stack.rlim_max : 64 << 20;
        setrlimit(RLIMIT_STACK, &stack);
    }
    execvp(argv[1], argv + 1);
    return 127;
}
