/* Runs a harness on one file, as libFuzzer does, for compilers that lack it. With no file, the
   input is empty. It knows the flags -runs, -max_len, -timeout and -timeout_exitcode, and ignores others. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static int running, runs = 1, max_len, timeout, timeout_exitcode = 70;

static void stop(const char *report, int status) {
  (void)!write(2, report, strlen(report));
  _exit(status);
}

static void on_alarm(int number) {
  (void)number;
  stop("SUMMARY: driver: timeout\n", timeout_exitcode);
}

static void on_exit_called(void) {
  if (running) stop("SUMMARY: driver: fuzz target exited\n", 77);
}

int main(int argc, char **argv) {
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
  const char *name = NULL;
  for (int i = 1; i < argc; i++) {
    sscanf(argv[i], "-runs=%d", &runs);
    sscanf(argv[i], "-timeout=%d", &timeout);
    sscanf(argv[i], "-timeout_exitcode=%d", &timeout_exitcode);
    sscanf(argv[i], "-max_len=%d", &max_len);
    if (argv[i][0] != '-' && !name) name = argv[i];
  }
  FILE *file = name ? fopen(name, "rb") : tmpfile();
  if (!file || fseek(file, 0, SEEK_END)) stop("driver: cannot read the input\n", 2);
  size_t size = ftell(file);
  if (max_len > 0 && size > (size_t)max_len) size = max_len;
  signal(SIGALRM, on_alarm);
  atexit(on_exit_called);
  for (int run = 0; run < runs; run++) {
    /* Exactly as long as the input, so that reading past it is caught. */
    uint8_t *data = malloc(size);
    rewind(file);
    if (size && (!data || fread(data, 1, size, file) != size)) stop("driver: cannot read the input\n", 2);
    alarm(timeout);
    running = 1;
    LLVMFuzzerTestOneInput(data, size);
    running = 0;
    free(data);
  }
  alarm(0);
  fclose(file);
  if (name) dprintf(2, "Executed %s in full\n", name);
  else dprintf(2, "Done %d runs\n", runs);
  return 0;
}
