/* Runs a program, and logs the processes below it and what they do to files. trace.go reads the log.
   Usage: tracer LOG KEEP PROGRAM ARGV0 ARG...
   A file that was written or moved is copied to the folder KEEP when it is next read.
   If KEEP is empty, nothing is copied, and looks at files are logged too, even those that find none. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <search.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#define NATIVE AUDIT_ARCH_X86_64
#else
#define NATIVE AUDIT_ARCH_AARCH64
#endif
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MAX_KEPT_BYTES (8LL << 30)

/* These came after the oldest headers that an image may have. */
enum { GET_SYSCALL_INFO = 0x420e, NR_OPENAT2 = 437, NR_FACCESSAT2 = 439, EXCHANGE = 2 };
struct call_info {
    uint32_t op, arch;
    uint64_t instruction, stack;
    int64_t number_or_result;
    uint64_t args[7];
};

enum action { OPEN, OPEN_HOW, CREATE, TRUNCATE, RENAME, LINK, REMOVE, SYMLINK, MKDIR, TRACE, LOOK };

/* Each field after the action says which argument that is, from 1. 0 means none. */
static const struct call {
    int number, action, dir, name, to_dir, to_name, flags;
} calls[] = {
    {SYS_openat, OPEN, 1, 2, 0, 0, 3},     {NR_OPENAT2, OPEN_HOW, 1, 2, 0, 0, 3},  {SYS_truncate, TRUNCATE, 0, 1, 0, 0, 0},
    {SYS_renameat, RENAME, 1, 2, 3, 4, 0}, {SYS_renameat2, RENAME, 1, 2, 3, 4, 5}, {SYS_linkat, LINK, 1, 2, 3, 4, 5},
    {SYS_unlinkat, REMOVE, 1, 2, 0, 0, 0}, {SYS_symlinkat, SYMLINK, 2, 3, 0, 0, 0}, {SYS_mkdirat, MKDIR, 1, 2, 0, 0, 0},
    {SYS_ptrace, TRACE, 0, 0, 0, 0, 0},    {SYS_newfstatat, LOOK, 1, 2, 0, 0, 0},  {SYS_statx, LOOK, 1, 2, 0, 0, 0},
    {SYS_faccessat, LOOK, 1, 2, 0, 0, 0},  {NR_FACCESSAT2, LOOK, 1, 2, 0, 0, 0},
#ifdef SYS_open
    {SYS_open, OPEN, 0, 1, 0, 0, 2},       {SYS_creat, CREATE, 0, 1, 0, 0, 0},     {SYS_rename, RENAME, 0, 1, 0, 2, 0},
    {SYS_link, LINK, 0, 1, 0, 2, 0},       {SYS_unlink, REMOVE, 0, 1, 0, 0, 0},    {SYS_rmdir, REMOVE, 0, 1, 0, 0, 0},
    {SYS_symlink, SYMLINK, 0, 2, 0, 0, 0}, {SYS_mkdir, MKDIR, 0, 1, 0, 0, 0},      {SYS_stat, LOOK, 0, 1, 0, 0, 0},
    {SYS_lstat, LOOK, 0, 1, 0, 0, 0},      {SYS_access, LOOK, 0, 1, 0, 0, 0},
#endif
};

/* A place is a path as it was spelled and as it really is. Its mode is 0 if nothing is there. */
struct place {
    char spelled[2 * PATH_MAX], real[2 * PATH_MAX];
    struct stat stat;
};

/* A change is a call that has begun, and is logged if it succeeds. */
struct change {
    struct change *next;
    pid_t task;
    int action;
    struct place from, to;
};

/* A file that was written or moved, and the number of its latest copy. */
struct written {
    struct stat stat;
    long copy;
};

static FILE *log_file;
static const char *keep;
static struct change *changes;
static void *written_files;

static void put(const char *bytes, uint32_t size) {
    fwrite(&size, sizeof size, 1, log_file);
    fwrite(bytes, 1, size, log_file);
}

static void begin(char kind, pid_t task, uint32_t fields) {
    uint32_t head[] = {kind, task, fields};
    fwrite(head, sizeof head, 1, log_file);
}

static void say(char kind, pid_t task, uint32_t fields, ...) {
    va_list list;
    va_start(list, fields);
    for (begin(kind, task, fields); fields > 0; fields--) {
        const char *text = va_arg(list, const char *);
        put(text, strlen(text));
    }
    va_end(list);
}

static const char *in_proc(pid_t task, const char *name, int number) {
    static char path[64];
    snprintf(path, sizeof path, number < 0 ? "/proc/%d/%s" : "/proc/%d/%s/%d", task, name, number);
    return path;
}

static char *follow(const char *link, char *target) {
    ssize_t size = readlink(link, target, PATH_MAX - 1);
    target[size < 0 ? 0 : size] = 0;
    return target;
}

static const char *kind_of(const struct place *p) {
    return S_ISDIR(p->stat.st_mode) ? "folder" : S_ISLNK(p->stat.st_mode) ? "link" : p->stat.st_mode ? "file" : "";
}

static int find(const char *path, int flags, struct place *p) {
    int fd = open(path, O_PATH | flags);
    p->stat.st_mode = 0;
    if (fd < 0) return 0;
    fstat(fd, &p->stat);
    follow(in_proc(getpid(), "fd", fd), p->real);
    close(fd);
    return 1;
}

static int peek(pid_t task, uint64_t address, void *into, size_t size) {
    size_t first = 4096 - address % 4096 < size ? 4096 - address % 4096 : size;
    struct iovec ours = {into, size}, theirs[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
    return process_vm_readv(task, &ours, 1, theirs, 2, 0);
}

/* Returns 0 if the call names no path. */
static int locate(pid_t task, int dir, uint64_t address, int flags, struct place *p) {
    char name[PATH_MAX], base[PATH_MAX] = "", *last;
    int size = peek(task, address, name, sizeof name);
    if (size < 0 && address) say('B', task, 1, "a process cannot be read");
    if (size <= 0 || !memchr(name, 0, size) || !*name) return 0;
    for (size = strlen(name); size > 1 && name[size - 1] == '/';) name[--size] = 0;
    if (*name != '/') strcat(follow(dir == AT_FDCWD ? in_proc(task, "cwd", -1) : in_proc(task, "fd", dir), base), "/");
    strcat(strcpy(p->spelled, base), name);
    if (find(p->spelled, flags, p) || !(last = strrchr(p->spelled, '/'))) return 1;
    *last = 0;
    if (!find(p->spelled, 0, p)) strcpy(p->real, p->spelled);
    *last = '/';
    strncat(p->real, last, NAME_MAX + 1);
    p->stat.st_mode = 0;
    return 1;
}

static int by_inode(const void *left, const void *right) {
    const struct stat *a = left, *b = right;
    if (a->st_dev != b->st_dev) return a->st_dev < b->st_dev ? -1 : 1;
    return a->st_ino < b->st_ino ? -1 : a->st_ino > b->st_ino;
}

static struct written *mark(const struct stat *stat) {
    struct written *file = calloc(1, sizeof *file), *known;
    file->stat = *stat;
    known = *(struct written **)tsearch(file, &written_files, by_inode);
    if (known != file) free(file);
    return known;
}

/* Returns the number of a copy of the file as it is now, or 0 if it needs none. */
static long copy_of(pid_t task, const struct place *p) {
    static long copies;
    static long long total;
    struct written **found = *keep ? tfind(&p->stat, &written_files, by_inode) : NULL, *file;
    char name[PATH_MAX];
    ssize_t sent = -1;
    int from, to;
    if (!found) return 0;
    file = *found;
    if (file->copy && file->stat.st_size == p->stat.st_size && !memcmp(&file->stat.st_mtim, &p->stat.st_mtim, sizeof p->stat.st_mtim)) return file->copy;
    file->stat = p->stat;
    snprintf(name, sizeof name, "%s/%ld", keep, file->copy = ++copies);
    from = open(p->real, O_RDONLY);
    to = open(name, O_WRONLY | O_CREAT | O_EXCL, (p->stat.st_mode & 0777) | 0644);
    if ((total += p->stat.st_size) < MAX_KEPT_BYTES)
        while ((sent = sendfile(to, from, NULL, 1 << 30)) > 0) continue;
    if (sent < 0 && from >= 0) say('B', task, 1, "its intermediate files are too large to keep");
    close(from);
    close(to);
    return from < 0 ? file->copy = 0 : file->copy;
}

static void say_read(pid_t task, const struct place *p) {
    char copy[24];
    snprintf(copy, sizeof copy, "%ld", copy_of(task, p));
    say('R', task, 3, p->real, p->spelled, copy);
}

static int starts(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

/* Such a path means something else to each process. */
static int is_descriptor(const char *path) {
    return starts(path, "/dev/fd/") || starts(path, "/dev/std") ||
           (starts(path, "/proc/") && (strstr(path, "/fd/") || strstr(path, "/cwd/") || strstr(path, "/root/")));
}

/* Logs an open or a look, and returns whether it may change a file. */
static int opening(pid_t task, const struct place *p, uint64_t flags) {
    mode_t mode = p->stat.st_mode;
    int writes = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC || (flags & O_CREAT && !mode);
    if (is_descriptor(p->spelled) || S_ISFIFO(mode)) {
        if (!(flags & O_PATH)) say('P', task, 0);
        return 0;
    }
    if (starts(p->spelled, "/proc/") || (mode && !S_ISREG(mode))) return 0;
    if (mode && !(flags & (O_TRUNC | O_PATH))) say_read(task, p);
    else if (!*keep && !writes) say('L', task, 3, p->real, p->spelled, kind_of(p));
    return writes;
}

/* Handles the start of a call, and returns whether its end matters. */
static int enter(pid_t task) {
    static struct change *c;
    struct call_info info;
    const struct call *call = calls;
    uint64_t flags, arg[7] = {AT_FDCWD};
    int follows;
    if (syscall(SYS_ptrace, GET_SYSCALL_INFO, task, sizeof info, &info) <= 0) return say('B', task, 1, "a system call cannot be read"), 0;
    while (call < calls + COUNT(calls) && call->number != info.number_or_result) call++;
    if (info.arch != NATIVE || call == calls + COUNT(calls)) return say('B', task, 1, "it runs a program of another architecture"), 0;
    if (call->action == TRACE) return say('T', task, 0), 0;
    memcpy(arg + 1, info.args, 6 * sizeof *arg);
    flags = call->flags ? arg[call->flags] : 0;
    if (!c) c = malloc(sizeof *c);
    switch (c->action = call->action) {
    case OPEN_HOW: peek(task, flags, &flags, sizeof flags), c->action = OPEN; break;
    case CREATE: flags = O_WRONLY | O_TRUNC, c->action = OPEN; break;
    case LOOK: flags = O_PATH, c->action = OPEN; break;
    case TRUNCATE: flags = O_WRONLY; break;
    case RENAME: if (flags & EXCHANGE) say('B', task, 1, "it exchanges two files");
    }
    follows = c->action == OPEN || c->action == TRUNCATE || (c->action == LINK && flags & AT_SYMLINK_FOLLOW);
    if (!locate(task, arg[call->dir], arg[call->name], follows ? 0 : O_NOFOLLOW, &c->from)) return 0;
    if (call->to_name && !locate(task, arg[call->to_dir], arg[call->to_name], O_NOFOLLOW, &c->to)) return 0;
    if ((c->action == OPEN || c->action == TRUNCATE) && !opening(task, &c->from, flags)) return 0;
    c->task = task, c->next = changes, changes = c, c = NULL;
    return 1;
}

static void say_change(struct change *c, int result) {
    const char *was = kind_of(&c->from);
    switch (c->action) {
    case OPEN:
    case TRUNCATE:
        if (!find(c->action == OPEN ? in_proc(c->task, "fd", result) : c->from.spelled, 0, &c->to)) return;
        mark(&c->to.stat)->copy = 0;
        say('W', c->task, 2, c->to.real, was);
        return;
    case RENAME:
    case LINK:
        if (is_descriptor(c->from.spelled)) say('B', c->task, 1, "it gives a name to an open file");
        say(c->action == RENAME ? 'N' : 'H', c->task, 4, c->from.real, was, c->to.real, kind_of(&c->to));
        if (find(c->to.spelled, O_NOFOLLOW, &c->to)) mark(&c->to.stat);
        return;
    case REMOVE: say('U', c->task, 2, c->from.real, was); return;
    case SYMLINK: say('C', c->task, 2, c->from.real, "link"); return;
    case MKDIR: say('C', c->task, 2, c->from.real, "folder"); return;
    }
}

/* Handles the end of a task's call, or of the task. */
static void leave(pid_t task, int alive) {
    struct change **link = &changes, *c;
    struct call_info info;
    while (*link && (*link)->task != task) link = &(*link)->next;
    if (!(c = *link)) return;
    *link = c->next;
    if (alive && syscall(SYS_ptrace, GET_SYSCALL_INFO, task, sizeof info, &info) > 0 && info.number_or_result >= 0) say_change(c, info.number_or_result);
    free(c);
}

/* Returns a file of /proc, which lasts until the next call. */
static const char *slurp(pid_t task, const char *name, size_t *size) {
    static char *text;
    static size_t room;
    int fd = open(in_proc(task, name, -1), O_RDONLY);
    ssize_t got = 0;
    *size = 0;
    do {
        if ((*size += got) + 1 >= room) text = realloc(text, room = 2 * room + 65536);
    } while ((got = read(fd, text + *size, room - *size - 1)) > 0);
    close(fd);
    text[*size] = 0;
    return text;
}

static void say_start(pid_t task) {
    size_t size;
    const char *status = slurp(task, "status", &size), *group = strstr(status, "\nTgid:"), *parent = strstr(status, "\nPPid:");
    char number[24];
    if (!group || !parent) return;
    snprintf(number, sizeof number, "%d", atoi(group + 6) == task ? atoi(parent + 6) : atoi(group + 6));
    say('F', task, 1, number);
}

static void say_exec(pid_t task) {
    static struct place program;
    const char *lists[] = {"cmdline", "environ"};
    char dir[PATH_MAX], out[PATH_MAX], err[PATH_MAX];
    size_t size, i;
    if (!find(in_proc(task, "exe", -1), 0, &program)) return say('B', task, 1, "a process cannot be read");
    follow(in_proc(task, "cwd", -1), dir), follow(in_proc(task, "fd", 1), out), follow(in_proc(task, "fd", 2), err);
    begin('X', task, 6);
    put(program.real, strlen(program.real)), put(dir, strlen(dir)), put(out, strlen(out)), put(err, strlen(err));
    for (i = 0; i < COUNT(lists); i++) {
        const char *list = slurp(task, lists[i], &size);
        put(list, size);
    }
    say_read(task, &program);
}

/* Has the kernel stop this process, and all below it, at the calls that matter. */
static int filter_calls(void) {
    struct sock_filter program[2 * COUNT(calls) + 5] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    };
    struct sock_fprog filter = {4, program};
    size_t i;
    for (i = 0; i < COUNT(calls); i++) {
        if (calls[i].action == LOOK && *keep) continue;
        program[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1);
        program[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
    }
    program[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int watch(pid_t first) {
    int status;
    pid_t task;
    while ((task = waitpid(-1, &status, __WALL)) > 0) {
        long signal = 0;
        int awaited = 0;
        if (!WIFSTOPPED(status)) {
            leave(task, 0);
            say('E', task, 1, status ? "failed" : "");
            if (task != first) continue;
            say('Z', task, 0);
            return ferror(log_file) || fclose(log_file) || status;
        }
        if (status >> 16 == PTRACE_EVENT_SECCOMP) awaited = enter(task);
        else if (status >> 16 == PTRACE_EVENT_EXEC) say_exec(task);
        else if (status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) == SIGTRAP) say_start(task);
        else if (WSTOPSIG(status) == (SIGTRAP | 0x80)) leave(task, 1);
        else if (status >> 16 == 0) signal = WSTOPSIG(status);
        ptrace(awaited ? PTRACE_SYSCALL : PTRACE_CONT, task, NULL, signal);
    }
    return 1;
}

int main(int count, char **args) {
    const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
    int gate[2];
    char go = 0;
    pid_t first;
    if (count < 5 || !(log_file = fopen(args[1], "we")) || pipe2(gate, O_CLOEXEC) || (first = fork()) < 0) return 1;
    keep = args[2];
    if (first == 0) {
        close(gate[1]);
        if (read(gate[0], &go, 1) == 1 && !filter_calls()) execvp(args[3], args + 4);
        _exit(127);
    }
    if (ptrace(PTRACE_SEIZE, first, NULL, options) || write(gate[1], &go, 1) != 1) return 1;
    return watch(first);
}
