/* This file has two planted bugs. Do not use it for anything else. */
#include "minicfg.h"

#include <stdlib.h>
#include <string.h>

static int copy_name(char *name, const char *text, size_t size) {
  if (size == 0) return -1;
  memcpy(name, text, size);
  name[size] = '\0';
  return 0;
}

static struct cfg_entry *find(struct cfg_entry *cfg, const char *section, const char *key) {
  while (cfg && (strcmp(cfg->section, section) || strcmp(cfg->key, key))) cfg = cfg->next;
  return cfg;
}

static int set(struct cfg_entry **cfg, const char *section, const char *key, const char *value) {
  if (value[0] == '$' && !(value = cfg_get(*cfg, section, value + 1))) return -1;
  struct cfg_entry *entry = find(*cfg, section, key);
  if (!entry) {
    if (!(entry = calloc(1, sizeof *entry))) return -1;
    strcpy(entry->section, section);
    strcpy(entry->key, key);
    entry->next = *cfg;
    *cfg = entry;
  }
  free(entry->value);
  entry->value = strdup(value);
  return entry->value ? 0 : -1;
}

static int parse_section(char *section, const char *line, size_t size) {
  if (size < 2 || line[size - 1] != ']') return -1;
  return copy_name(section, line + 1, size - 2);
}

static int parse_setting(struct cfg_entry **cfg, const char *section, const char *line, size_t size) {
  char key[CFG_NAME_SIZE];
  const char *equals = memchr(line, '=', size);
  if (!equals || copy_name(key, line, equals - line)) return -1;
  char *value = strndup(equals + 1, line + size - equals - 1);
  int status = value ? set(cfg, section, key, value) : -1;
  free(value);
  return status;
}

int cfg_parse(struct cfg_entry **cfg, const char *text, size_t size) {
  char section[CFG_NAME_SIZE] = "";
  for (size_t at = 0, length; at < size; at += length + 1) {
    const char *line = text + at, *end = memchr(line, '\n', size - at);
    length = end ? (size_t)(end - line) : size - at;
    if (length == 0 || line[0] == '#') continue;
    if (line[0] == '[' ? parse_section(section, line, length) : parse_setting(cfg, section, line, length)) return -1;
  }
  return 0;
}

const char *cfg_get(struct cfg_entry *cfg, const char *section, const char *key) {
  struct cfg_entry *entry = find(cfg, section, key);
  return entry ? entry->value : NULL;
}

void cfg_free(struct cfg_entry *cfg) {
  while (cfg) {
    struct cfg_entry *next = cfg->next;
    free(cfg->value);
    free(cfg);
    cfg = next;
  }
}
