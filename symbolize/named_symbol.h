/* Symbols that serve as marks in a binary, such as the kernel's "_text". */
#pragma once

#include "symbolize/object.h"

/* Searches the whole symbol table, so it is for a few names only. False if none is defined. */
bool named_symbol_find(const struct object *object, const char *name, uint64_t *elf_addr);
