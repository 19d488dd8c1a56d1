/* Linked into programs that run under MSan, to show that its runtime started. */
#include "journal.h"

__attribute__((constructor(101))) static void start(void) { open_journal(); }
