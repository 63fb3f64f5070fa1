#include "symbolize/dwarf/line_header.h"

#include <ctype.h>
#include <dwarf.h>

struct file_row {
  const char *name;
  uint64_t directory;
};

typedef VEC(struct file_row) file_rows;

/* Before version 5 both lists count from 1 and end with an empty name. */
static void read_old_list(struct cursor *c, bool of_files, file_rows *rows) {
  vec_push(rows, (struct file_row){0});
  for (const char *name = cursor_string(c); *name; name = cursor_string(c)) {
    struct file_row row = {.name = name};
    if (of_files) {
      row.directory = cursor_uleb(c);
      cursor_uleb(c); /* The time of its last change. */
      cursor_uleb(c); /* Its size. */
    }
    vec_push(rows, row);
  }
}

/* In version 5 each list starts with the content type and form of its columns. */
static void read_new_list(struct dwarf_reader *reader, const struct dwarf_unit *unit,
                          struct cursor *c, struct dwarf_encoding encoding, file_rows *rows) {
  struct {
    uint64_t content;
    struct form form;
  } columns[UINT8_MAX];
  uint8_t column_count = cursor_u8(c);
  for (size_t i = 0; i < column_count; i++) {
    columns[i].content = cursor_uleb(c);
    columns[i].form = form_describe(cursor_uleb(c), encoding);
    c->failed |= columns[i].form.layout == 0;
  }
  uint64_t count = cursor_uleb(c);
  cursor_has_room(c, count, MAX(column_count, 1));
  for (; count && !c->failed; count--) {
    struct file_row row = {0};
    for (size_t i = 0; i < column_count; i++) {
      struct value value = form_read_any(c, columns[i].form, encoding);
      if (columns[i].content == DW_LNCT_path && !c->failed)
        row.name = unit_string(reader, unit, DEBUG_LINE, value);
      else if (columns[i].content == DW_LNCT_directory_index)
        row.directory = value.number;
    }
    vec_push(rows, row);
  }
}

static void read_lists(struct dwarf_reader *reader, const struct dwarf_unit *unit, struct cursor *c,
                       struct dwarf_encoding encoding, struct line_header *header) {
  file_rows directories = {0};
  file_rows files = {0};
  if (encoding.version < 5) {
    read_old_list(c, false, &directories);
    read_old_list(c, true, &files);
  } else {
    read_new_list(reader, unit, c, encoding, &directories);
    read_new_list(reader, unit, c, encoding, &files);
  }
  if (reader_spend(reader, (directories.count + files.count) * sizeof *header->files)) {
    header->directory_count = directories.count;
    header->file_count = files.count;
  }
  header->directories =
      (const char **)arena_array(&reader->arena, header->directory_count, sizeof(const char *));
  for (size_t i = 0; i < header->directory_count; i++)
    header->directories[i] = directories.items[i].name;
  header->files = arena_array(&reader->arena, header->file_count, sizeof *header->files);
  for (size_t i = 0; i < header->file_count; i++) {
    header->files[i].name = files.items[i].name;
    header->files[i].directory = files.items[i].directory;
  }
  vec_deinit(&directories);
  vec_deinit(&files);
}

static const struct line_advance *tabulate_special_opcodes(struct arena *arena,
                                                           const struct line_header *header) {
  struct line_advance *advances = arena_array(arena, UINT8_MAX + 1, sizeof *advances);
  for (unsigned step = 0; header->opcode_base + step <= UINT8_MAX; step++)
    advances[header->opcode_base + step] =
        (struct line_advance){step / header->line_range,
                              (uint32_t)(header->line_base + (int)(step % header->line_range))};
  return advances;
}

static bool read_header(struct dwarf_reader *reader, const struct dwarf_unit *unit, uint64_t offset,
                        struct line_header *header) {
  struct dwarf_encoding encoding = unit->encoding;
  struct cursor section = dwarf_cursor(&unit->file->sections, DEBUG_LINE, offset);
  struct cursor c = dwarf_read_unit_length(&section, &encoding.offset_size);
  uint16_t version = cursor_u16(&c);
  if (version < 2 || version > 5 || reader->work_left < 0)
    return false;
  header->version = encoding.version = (uint8_t)version;
  if (version == 5)
    cursor_take(&c, 2); /* The sizes of an address and a segment. */
  uint64_t header_length = cursor_uint(&c, encoding.offset_size);
  header->program = c;
  cursor_take(&header->program, header_length);
  c.size = header->program.pos;

  header->minimum_instruction_length = cursor_u8(&c);
  if (version >= 4)
    cursor_u8(&c); /* maximum_operations_per_instruction, which is 1 except for VLIW machines. */
  cursor_u8(&c);   /* default_is_stmt */
  header->line_base = (int8_t)cursor_u8(&c);
  header->line_range = cursor_u8(&c);
  header->opcode_base = cursor_u8(&c);
  if (!header->line_range || !header->opcode_base)
    return false;
  header->special = tabulate_special_opcodes(&reader->arena, header);
  header->standard_opcode_lengths = cursor_take(&c, header->opcode_base - 1U);
  read_lists(reader, unit, &c, encoding, header);
  return reader_spend(reader, c.pos - offset) && !c.failed && !reader->problem;
}

const struct line_header *unit_line_header(struct dwarf_reader *reader, struct dwarf_unit *unit) {
  unit = unit_with_lines(unit);
  const struct line_header *header = unit->lines;
  if (!header) {
    if (reader->problem)
      return NULL;
    const struct entry *root = &unit->root->entry;
    struct line_header *fresh = arena_array(&reader->arena, 1, sizeof *fresh);
    fresh->comp_dir = entry_string(reader, root, FIELD_COMP_DIR);
    fresh->damaged = entry_has(root, FIELD_STMT_LIST) &&
                     !read_header(reader, unit, entry_number(root, FIELD_STMT_LIST), fresh);
    unit->lines = header = fresh;
  }
  if (!header->damaged)
    return header;
  reader_fail(reader, "a line table whose header cannot be decoded");
  return NULL;
}

static struct line_file *find_file(const struct line_header *header, uint64_t number) {
  if (!header || number >= header->file_count || !header->files[number].name)
    return NULL;
  return &header->files[number];
}

const char *unit_file_name(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t number) {
  const struct line_file *file = find_file(unit_line_header(reader, unit), number);
  return file ? file->name : NULL;
}

/* The program may have been built on Windows. */
static bool is_absolute(const char *path) {
  return path[0] == '/' || strncmp(path, "\\\\", 2) == 0 ||
         (isalpha((unsigned char)path[0]) &&
          (strncmp(path + 1, ":/", 2) == 0 || strncmp(path + 1, ":\\", 2) == 0));
}

/* Nothing is normalized: "./" and ".." stay, as in the output of other tools. */
static const char *join(struct dwarf_reader *reader, const char *const *parts, size_t count) {
  size_t size = 1;
  for (size_t i = 0; i < count; i++)
    size += strlen(parts[i]) + 1;
  if (!reader_spend(reader, size / sizeof(uint64_t)))
    return NULL;
  char *path = arena_array(&reader->arena, size, 1);
  char *end = path;
  for (size_t i = 0; i < count; i++) {
    if (end > path && end[-1] != '/')
      *end++ = '/';
    end = stpcpy(end, parts[i]);
  }
  return path;
}

static const char *path_of(struct dwarf_reader *reader, const struct line_header *header,
                           const struct line_file *file, bool with_comp_dir) {
  if (is_absolute(file->name))
    return file->name;
  const char *directory =
      file->directory < header->directory_count ? header->directories[file->directory] : NULL;
  bool is_comp_dir = header->version >= 5 && file->directory == 0;
  if (!directory || (is_comp_dir && !with_comp_dir))
    directory = "";
  bool needs_comp_dir = with_comp_dir && !is_comp_dir && !is_absolute(directory);
  const char *parts[] = {needs_comp_dir && header->comp_dir ? header->comp_dir : "", directory,
                         file->name};
  return join(reader, parts, COUNT_OF(parts));
}

const char *unit_file_path(struct dwarf_reader *reader, struct dwarf_unit *unit, uint64_t number,
                           const struct symbolizer_options *options) {
  const struct line_header *header = unit_line_header(reader, unit);
  struct line_file *file = find_file(header, number);
  if (!file || !options->full_paths)
    return file ? file->name : NULL;
  const char *path = file->path;
  if (!path)
    file->path = path = path_of(reader, header, file, !options->relative_paths);
  return path;
}
