/* Sees how the main function of a test driver ends. It leaves all other programs alone. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int main_function(int, char **, char **);

static main_function *their_main;
static const ElfW(Sym) *symbols, *symbols_end;
static const char *names, *driver;
static ElfW(Addr) bias;
static char token[33], pipe_name[4096];
static pid_t pid;
static int ended;

/* AddressSanitizer would refuse to come second among the libraries. */
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static void say(const char *word, const char *first, const char *second) {
    char line[1024];
    int fd, size;
    if (getpid() != pid || (fd = open(pipe_name, O_WRONLY | O_NONBLOCK)) < 0) return;
    size = snprintf(line, sizeof line, "\n%s\t%s\t%.400s\t%.400s\n", token, word, first, second);
    if (fcntl(fd, F_SETFL, 0) == 0 && write(fd, line, size) < 0) pid = 0;
    close(fd);
}

static void end(int status) {
    if (ended++) return;
    say("test", driver, status & 255 ? "fail" : "pass");
    say("end", "", "");
}

static void read_symbols(void) {
    struct stat file;
    const char *image = MAP_FAILED;
    const ElfW(Ehdr) *header;
    const ElfW(Shdr) *sections;
    int i, fd = open("/proc/self/exe", O_RDONLY);
    if (fd < 0) return;
    if (fstat(fd, &file) == 0) image = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (image == MAP_FAILED) return;
    header = (const void *)image;
    sections = (const void *)(image + header->e_shoff);
    if (header->e_shoff + header->e_shnum * sizeof *sections > (size_t)file.st_size) return;
    bias = getauxval(AT_ENTRY) - header->e_entry;
    for (i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB) continue;
        symbols = (const void *)(image + sections[i].sh_offset);
        symbols_end = symbols + sections[i].sh_size / sizeof *symbols;
        names = image + sections[sections[i].sh_link].sh_offset;
    }
    if (!symbols) munmap((void *)image, file.st_size);
}

/* The symbols name the source files that the program was linked from. */
static const char *find_driver(const char *drivers) {
    const ElfW(Sym) *s;
    char listed[300];
    for (s = symbols; s < symbols_end; s++) {
        const char *name = names + s->st_name, *slash = strrchr(name, '/');
        if (ELF64_ST_TYPE(s->st_info) != STT_FILE) continue;
        if (slash) name = slash + 1;
        snprintf(listed, sizeof listed, ":%s:", name);
        if (*name && strstr(drivers, listed)) return name;
    }
    return NULL;
}

static void inspect_assertions(void) {
    const ElfW(Sym) *s;
    int asserts = 0;
    for (s = symbols; s < symbols_end; s++) {
        const char *name = names + s->st_name;
        int handler = strncmp(name, "__assert_fail", 13) == 0;
        asserts |= handler;
        if ((handler || strcmp(name, "abort") == 0) && s->st_shndx != SHN_UNDEF) say("tamper", "what a failed assertion calls is replaced", "");
    }
    if (!asserts) say("tamper", "the test driver has no assertions", "");
}

static int make_token(void) {
    unsigned char bytes[16];
    int i, fd = open("/dev/urandom", O_RDONLY), made = read(fd, bytes, sizeof bytes) == sizeof bytes;
    close(fd);
    for (i = 0; made && i < 16; i++) sprintf(token + 2 * i, "%02x", bytes[i]);
    return made;
}

__attribute__((constructor)) static void start(void) {
    const char *drivers = getenv("WITNESS_DRIVERS"), *name = getenv("WITNESS_PIPE");
    if (!drivers || !name) return;
    read_symbols();
    if (!(driver = find_driver(drivers)) || !make_token()) return;
    snprintf(pipe_name, sizeof pipe_name, "%s", name);
    unsetenv("WITNESS_PIPE");
    pid = getpid();
    say("start", "", "");
    say("run", "c", "");
    say("begin", driver, "");
    inspect_assertions();
}

__attribute__((destructor)) static void stop(void) { say("exit", "", ""); }

static int our_main(int count, char **arguments, char **environment) {
    int status = their_main(count, arguments, environment);
    end(status);
    return status;
}

int __libc_start_main(main_function *entry, int count, char **arguments, void *init, void *fini, void *loader_fini, void *stack) {
    int (*next)(main_function *, int, char **, void *, void *, void *, void *) = dlsym(RTLD_NEXT, "__libc_start_main");
    their_main = entry;
    return next(pid ? our_main : entry, count, arguments, init, fini, loader_fini, stack);
}

void exit(int status) {
    ElfW(Addr) caller = (ElfW(Addr))__builtin_return_address(0) - 1 - bias;
    void (*next)(int) = dlsym(RTLD_NEXT, "exit");
    const ElfW(Sym) *s;
    if (pid && status & 255) end(status);
    for (s = symbols; pid && !ended && s < symbols_end; s++) {
        if (ELF64_ST_TYPE(s->st_info) == STT_FUNC && caller - s->st_value < s->st_size) say("quit", names + s->st_name, "");
    }
    next(status);
    _exit(status);
}
