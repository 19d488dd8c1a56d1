/* Reads settings: "[section]" and "key=value" lines. A value of "$key" copies that key's. */
#include <stddef.h>

#define CFG_NAME_SIZE 16

struct cfg_entry {
  char section[CFG_NAME_SIZE], key[CFG_NAME_SIZE];
  char *value;
  struct cfg_entry *next;
};

/* Returns 0, or -1 at the first bad line. Call cfg_free either way. */
int cfg_parse(struct cfg_entry **cfg, const char *text, size_t size);
const char *cfg_get(struct cfg_entry *cfg, const char *section, const char *key);
void cfg_free(struct cfg_entry *cfg);
