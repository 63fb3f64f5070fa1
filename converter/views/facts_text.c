/* Facts for people. They are put into words from the JSON, so the two cannot differ. */
#include "converter/printable.h"
#include "converter/views/facts.h"

enum { KEY_WIDTH = 18 };

static void write_key(const char *key, struct output *out) {
  for (; *key; key++)
    output_u8(out, *key == '_' ? ' ' : (uint8_t)*key);
}

static void write_value(json_t *value, struct output *out);

/* A member that is true needs only its name, and one that is false or null is left out. */
static void write_members(json_t *object, struct output *out) {
  const char *separator = "";
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
    json_t *value = json_object_iter_value(at);
    if (json_is_false(value) || json_is_null(value))
      continue;
    output_text(out, separator);
    separator = ", ";
    write_key(json_object_iter_key(at), out);
    if (!json_is_true(value)) {
      output_u8(out, ' ');
      write_value(value, out);
    }
  }
}

static void write_value(json_t *value, struct output *out) {
  if (json_is_object(value)) {
    write_members(value, out);
  } else if (json_array_size(value) > 0) {
    for (size_t i = 0; i < json_array_size(value); i++) {
      output_text(out, i ? ", " : "");
      write_value(json_array_get(value, i), out);
    }
  } else if (json_is_string(value)) {
    output_text(out, json_string_value(value));
  } else if (json_is_integer(value)) {
    output_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
  } else if (json_is_real(value)) {
    output_printf(out, "%g", json_real_value(value));
  } else if (json_is_boolean(value)) {
    output_text(out, json_is_true(value) ? "yes" : "no");
  } else {
    output_text(out, "none");
  }
}

static void print_line(const char *key, json_t *value, struct screen *screen) {
  struct output words;
  output_open_memory(&words);
  write_key(key, &words);
  output_u8(&words, 0);
  write_value(value, &words);
  output_u8(&words, 0);
  const char *title = (const char *)output_contents(&words).data;
  const char *text = title + strlen(title) + 1;

  struct arena arena = {0};
  screen_cell(screen, STYLE_BOLD, -KEY_WIDTH, title);
  screen_paragraph(screen, STYLE_PLAIN, "%s", *text ? printable(&arena, text) : "none");
  arena_deinit(&arena);
  output_discard(&words);
}

void facts_print(json_t *facts, struct screen *screen) {
  for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at)) {
    const char *key = json_object_iter_key(at);
    json_t *value = json_object_iter_value(at);
    if (!json_is_object(json_array_get(value, 0)))
      print_line(key, value, screen);
    else
      for (size_t i = 0; i < json_array_size(value); i++)
        print_line(i ? "" : key, json_array_get(value, i), screen);
  }
}
