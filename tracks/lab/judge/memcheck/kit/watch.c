/* Linked into programs that run under ASan or valgrind. When a process ends, it
   lists the descriptors left open and, under ASan, the blocks left allocated. */
#include "journal.h"
#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unwind.h>

#define WEAK __attribute__((weak))
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t), void (*)(const volatile void *));
WEAK size_t __sanitizer_get_allocated_size(const volatile void *);
WEAK size_t __asan_get_alloc_stack(void *, void **, size_t, int *);
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK void __asan_poison_memory_region(const volatile void *, size_t);
WEAK void __libc_freeres(void);

enum { DEPTH = 16, DESCRIPTORS = 1024, LISTED = 20, BUCKETS = 1 << 20, BLOCKS = 1 << 26 };
typedef struct { void *pc[DEPTH]; size_t depth; } Stack;

/* owner tells a child of vfork, which shares our memory, from one of fork. */
static long owner;
static uintptr_t load_address;
/* Blocks that a thread allocates while this is set are not the program's. */
static __thread int untracked;

static void note_stack(const Stack *stack) {
    for (size_t i = 0; i < stack->depth; i++)
        note("#%zu 0x0 (%s+0x%lx)\n", i, program, (unsigned long)((uintptr_t)stack->pc[i] - load_address - 1));
}

/* The live blocks are in mapped memory, where LSan does not look for pointers. */
static struct { void *address; uint32_t next; } *blocks;
static uint32_t *buckets, spare, used, live;
static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

static uint32_t *bucket(const volatile void *address) {
    uintptr_t n = (uintptr_t)address;
    return &buckets[(n >> 4 ^ n >> 24) % BUCKETS];
}

static void on_malloc(const volatile void *address, size_t size) {
    (void)size;
    if (untracked)
        return;
    pthread_mutex_lock(&table);
    if (spare || used + 1 < BLOCKS) {
        uint32_t i = spare ? spare : ++used;
        spare = blocks[i].next;
        blocks[i].address = (void *)address;
        blocks[i].next = *bucket(address);
        *bucket(address) = i;
        live++;
    }
    pthread_mutex_unlock(&table);
}

static void on_free(const volatile void *address) {
    pthread_mutex_lock(&table);
    uint32_t *link = bucket(address);
    while (*link && blocks[*link].address != address)
        link = &blocks[*link].next;
    uint32_t i = *link;
    if (i) {
        *link = blocks[i].next;
        blocks[i].address = NULL;
        blocks[i].next = spare;
        spare = i;
        live--;
    }
    pthread_mutex_unlock(&table);
}

static void note_reachable(void) {
    static struct { Stack stack; size_t bytes; } sites[LISTED];
    int count = 0, thread;
    for (uint32_t i = 1; i <= used; i++) {
        if (!blocks[i].address)
            continue;
        Stack stack = {{0}, 0};
        stack.depth = __asan_get_alloc_stack(blocks[i].address, stack.pc, DEPTH, &thread);
        int site = 0;
        while (site < count && memcmp(&sites[site].stack, &stack, sizeof stack))
            site++;
        if (site == LISTED)
            continue;
        count += site == count;
        sites[site].stack = stack;
        sites[site].bytes += __sanitizer_get_allocated_size(blocks[i].address);
    }
    for (int site = 0; site < count; site++) {
        note("reachable %zu\n", sites[site].bytes);
        note_stack(&sites[site].stack);
    }
}

static void check_blocks(void) {
    struct stat tasks;
    int alone = syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink <= 3;
    untracked = 1;
    /* As valgrind does, have libc release its own buffers and caches. */
    if (alone && __libc_freeres)
        __libc_freeres();
    if (!live || __lsan_do_recoverable_leak_check())
        return;
    if (alone)
        note_reachable();
    else
        note("thread\n");
}

static Stack opened[DESCRIPTORS];
static char inherited[DESCRIPTORS];

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    Stack *stack = argument;
    stack->pc[stack->depth++] = (void *)_Unwind_GetIP(context);
    return stack->depth < DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void remember(int fd) {
    if (fd < 0 || fd >= DESCRIPTORS)
        return;
    opened[fd].depth = inherited[fd] = 0;
    _Unwind_Backtrace(add_frame, &opened[fd]);
}

/* Each opener takes up to four words. The definitions are weak, and under other
   names in C, so a student's own function called accept or dup replaces ours. */
#define OPENER(name, then)                                                       \
    WEAK long watched_##name(long, long, long, long) __asm__(#name);             \
    long watched_##name(long a, long b, long c, long d) {                        \
        untracked++;                                                             \
        long (*next)(long, long, long, long) = dlsym(RTLD_NEXT, #name);          \
        untracked--;                                                             \
        long result = next(a, b, c, d);                                          \
        then;                                                                    \
        return result;                                                           \
    }
#define DESCRIPTOR(name) OPENER(name, remember((int)result))
#define STREAM(name) OPENER(name, if (result) remember(fileno((FILE *)result)))
#define PAIR(name, fds) OPENER(name, if (!(int)result) (remember(((int *)fds)[0]), remember(((int *)fds)[1])))
int dirfd(void *);
DESCRIPTOR(open) DESCRIPTOR(open64) DESCRIPTOR(openat) DESCRIPTOR(creat) DESCRIPTOR(mkstemp)
DESCRIPTOR(dup) DESCRIPTOR(dup2) DESCRIPTOR(socket) DESCRIPTOR(accept) DESCRIPTOR(accept4)
DESCRIPTOR(shm_open) DESCRIPTOR(mq_open) DESCRIPTOR(epoll_create1) DESCRIPTOR(eventfd)
STREAM(fopen) STREAM(fopen64) STREAM(tmpfile) STREAM(popen)
PAIR(pipe, a) PAIR(pipe2, a) PAIR(socketpair, d)
OPENER(opendir, if (result) remember(dirfd((void *)result)))

/* Marks the descriptors that are open. Valgrind's own lie above the limit that it shows. */
static void list_descriptors(char is_open[DESCRIPTORS]) {
    static struct pollfd fds[DESCRIPTORS];
    struct rlimit limit;
    struct timespec at_once = {0, 0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int count = limit.rlim_cur < DESCRIPTORS ? (int)limit.rlim_cur : DESCRIPTORS;
    for (int fd = 0; fd < count; fd++)
        fds[fd].fd = fd;
    int ready = ppoll(fds, count, &at_once, NULL);
    for (int fd = 3; ready >= 0 && fd < count; fd++)
        is_open[fd] = !(fds[fd].revents & POLLNVAL);
}

static void check_descriptors(void) {
    static char is_open[DESCRIPTORS];
    size_t folder = strrchr(journal, '/') - journal;
    list_descriptors(is_open);
    for (int fd = 3, listed = 0; fd < DESCRIPTORS && listed < LISTED; fd++) {
        if (!is_open[fd] || inherited[fd])
            continue;
        char link[32], target[256] = "";
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        syscall(SYS_readlinkat, AT_FDCWD, link, target, sizeof target - 1);
        if (!strncmp(target, journal, folder))
            continue; /* a checker's log */
        target[strcspn(target, "\n")] = 0;
        note("descriptor %s\n", target);
        note_stack(&opened[fd]);
        listed++;
    }
}

static void finish(void) {
    static int finished;
    if (owner != syscall(SYS_getpid) || __atomic_exchange_n(&finished, 1, __ATOMIC_SEQ_CST))
        return;
    /* The program may have used every descriptor, and the logs need some. */
    syscall(SYS_close, 0);
    note("ending\n");
    check_descriptors();
    if (blocks)
        check_blocks();
    note("end\n");
}

/* Wipes the stack below the caller, where a dead pointer would hide a leak from LSan. */
__attribute__((noinline)) static void wipe_stack(void) {
    volatile long dead[1024];
    for (size_t i = 0; i < sizeof dead / sizeof *dead; i++)
        dead[i] = 0;
}

int __real_main(int, char **, char **);
void __real_exit(int), __real__exit(int);

int __wrap_main(int argc, char **argv, char **environment) {
    int status = __real_main(argc, argv, environment);
    wipe_stack();
    return status;
}
void __wrap_exit(int status) { wipe_stack(); __real_exit(status); }
void __wrap__exit(int status) { wipe_stack(); finish(); __real__exit(status); }
void __wrap__Exit(int status) { __wrap__exit(status); }

/* ASan gives a block of no bytes one that can be used. */
void *__real_malloc(size_t);
void *__wrap_malloc(size_t size) {
    void *block = __real_malloc(size);
    if (!size && block && blocks)
        __asan_poison_memory_region(block, 1);
    return block;
}

/* std::ios_base::sync_with_stdio makes buffers that libstdc++ never releases. */
WEAK int __real__ZNSt8ios_base15sync_with_stdioEb(int);
int __wrap__ZNSt8ios_base15sync_with_stdioEb(int sync) {
    untracked++;
    int was = __real__ZNSt8ios_base15sync_with_stdioEb(sync);
    untracked--;
    return was;
}

static void after_all(int status, void *unused) {
    (void)unused;
    finish();
    if (blocks) {
        /* exit cannot go on once libc has released its lists. */
        fflush(NULL);
        __real__exit(status);
    }
}

/* A handler that is added this late runs after every destructor. */
__attribute__((destructor)) static void stop(void) { on_exit(after_all, NULL); }

static void before_fork(void) { pthread_mutex_lock(&table); }
static void in_parent(void) { pthread_mutex_unlock(&table); }
static void in_child(void) { owner = syscall(SYS_getpid); in_parent(); }

static int first_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    load_address = module->dlpi_addr;
    return 1;
}

static void *reserve(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

__attribute__((constructor(101))) static void start(void) {
    if (__sanitizer_install_malloc_and_free_hooks) {
        buckets = reserve(BUCKETS * sizeof *buckets);
        blocks = reserve(BLOCKS * sizeof *blocks);
    }
    if (!open_journal())
        return;
    owner = syscall(SYS_getpid);
    dl_iterate_phdr(first_module, NULL);
    list_descriptors(inherited);
    pthread_atfork(before_fork, in_parent, in_child);
    if (blocks)
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}
