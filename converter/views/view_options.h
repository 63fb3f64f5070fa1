/* What a user can choose about the views. All zeros is the default. Strings are borrowed. */
#pragma once

struct view_options {
  const char *measure;   /* What an export is weighted by; null stands for the usual. */
  const char *look_past; /* A pattern for more functions that allocate on behalf of others. */
};
