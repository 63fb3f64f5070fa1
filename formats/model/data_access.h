/* Access counts of global data, which section 4 of an indexed profile can carry. */
#pragma once

#include "formats/base/compiler.h"

struct data_access;

/* Moves `from`, which may be null, into `*into`, which may be too, counting it `weight` times. */
void data_access_absorb(struct data_access **into, struct data_access *from, uint32_t weight);

/* Accepts null. */
void data_access_destroy(struct data_access *data);
