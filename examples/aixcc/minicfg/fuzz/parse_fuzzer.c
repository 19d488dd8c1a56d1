#include <stdint.h>

#include "minicfg.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct cfg_entry *cfg = NULL;
  cfg_parse(&cfg, (const char *)data, size);
  cfg_free(cfg);
  return 0;
}
