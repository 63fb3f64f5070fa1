#include "converter/depfile.h"

#include "formats/base/interner.h"

#include <ctype.h>
#include <sys/stat.h>

static struct error *check_name(const char *path) {
  for (const char *at = path; *at; at++)
    if (iscntrl((unsigned char)*at) || *at == ';' || *at == '|' || (*at == '\\' && !at[1]))
      return error_create("%s: a depfile cannot hold a name with ';', '|', a control character or "
                          "a last backslash; rename the file",
                          path);
  return NULL;
}

static void write_name(struct output *out, const char *path) {
  size_t backslashes = 0;
  for (; *path; path++) {
    /* Backslashes are literal, except for a run of them before an escaped character. */
    if (*path == ' ' || *path == '#' || *path == ':')
      memset(output_extend(out, backslashes + 1), '\\', backslashes + 1);
    else if (*path == '$')
      output_u8(out, '$');
    output_u8(out, (uint8_t)*path);
    backslashes = *path == '\\' ? backslashes + 1 : 0;
  }
}

static bool is_dependency(const char *path, const struct stat *target) {
  struct stat status;
  if (strcmp(path, "-") == 0)
    return false;
  if (stat(path, &status) != 0)
    return true; /* The result changes once it is there. */
  bool is_target = status.st_dev == target->st_dev && status.st_ino == target->st_ino;
  return !is_target && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static size_t write_prerequisites(struct output *out, const struct interner *paths,
                                  bool with_equals) {
  size_t count = 0;
  for (size_t i = 0; i < paths->keys.count; i++) {
    const char *path = (const char *)paths->keys.items[i].data;
    if ((strchr(path, '=') != NULL) == with_equals) {
      output_text(out, " \\\n  ");
      write_name(out, path);
      count++;
    }
  }
  return count;
}

static void write_rules(struct output *out, const char *target, const struct interner *paths) {
  write_name(out, target);
  output_u8(out, ':');
  /* Make takes "target: a=b" for an assignment, but not "target: c a=b". Ninja has no escape. */
  if (write_prerequisites(out, paths, false) == 0 && paths->keys.count)
    output_text(out, " /dev/null");
  write_prerequisites(out, paths, true);
  output_u8(out, '\n');

  /* With an empty rule for a file, Make rebuilds the target once the file is gone, rather than
   * stop. There it would read "=" as an assignment and "%" as a pattern. */
  for (size_t i = 0; i < paths->keys.count; i++) {
    const char *path = (const char *)paths->keys.items[i].data;
    if (!strpbrk(path, "=%")) {
      write_name(out, path);
      output_text(out, ":\n");
    }
  }
}

struct error *depfile_write(struct output *out, const char *target, const string_list *paths) {
  struct stat target_status;
  if (stat(target, &target_status) != 0)
    target_status = (struct stat){0};
  struct interner distinct = {0};
  struct error *err = check_name(target);
  for (size_t i = 0; !err && i < paths->count; i++) {
    if (is_dependency(paths->items[i], &target_status)) {
      err = check_name(paths->items[i]);
      interner_string(&distinct, paths->items[i]);
    }
  }
  if (!err)
    write_rules(out, target, &distinct);
  interner_deinit(&distinct);
  return err;
}
