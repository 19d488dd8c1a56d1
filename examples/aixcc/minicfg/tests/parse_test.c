#include <assert.h>
#include <string.h>

#include "minicfg.h"

int main(void) {
  const char *text = "# ports\n[web]\nport=80\nport=8080\nfallback=$port\n";
  struct cfg_entry *cfg = NULL;
  assert(cfg_parse(&cfg, text, strlen(text)) == 0);
  assert(strcmp(cfg_get(cfg, "web", "fallback"), "8080") == 0);
  assert(cfg_get(cfg, "mail", "port") == NULL);
  cfg_free(cfg);
  return 0;
}
