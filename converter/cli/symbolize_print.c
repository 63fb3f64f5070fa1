#include "converter/cli/symbolize_print.h"

#include "converter/cli/symbolize_json.h"
#include "formats/base/output_parallel.h"
#include "formats/base/parallel.h"
#include "symbolize/demangle.h"

enum { NAMES_PER_TASK = 128, REQUESTS_PER_PIECE = 256 };

static const struct source_frame unknown_frame = {.start_addr = NO_ADDR};

static bool needs_demangling(const struct printer *printer, const char *name) {
  return printer->options->demangle && printer->options->functions != FUNCTIONS_NONE &&
         may_be_mangled(name);
}

struct demangling {
  const char **names;
  size_t count;
  struct arena *arenas; /* By task. */
};

static void demangle_some(void *context, size_t task, unsigned worker) {
  (void)worker;
  const struct demangling *job = context;
  struct arena arena = {0};
  for (size_t i = task * NAMES_PER_TASK; i < MIN((task + 1) * NAMES_PER_TASK, job->count); i++)
    job->names[i] = demangle(&arena, job->names[i]);
  job->arenas[task] = arena;
}

static void note_names(struct printer *printer, const struct frame_chain *chain) {
  for (uint32_t i = 0; i < chain->count; i++) {
    const char *name = chain->frames[i].name;
    bool is_shown = printer->options->inlines || i == 0 || i + 1 == chain->count;
    if (is_shown && needs_demangling(printer, name) &&
        interner_add(&printer->mangled, (const void *)&name, sizeof name) ==
            printer->demangled.count)
      vec_push(&printer->demangled, name);
  }
}

/* Demangling takes longer than finding a name, so each is demangled once, and in parallel. */
static void demangle_new_names(struct printer *printer, const struct request *requests,
                               size_t count) {
  size_t old_count = printer->demangled.count;
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < requests[i].chain_count; j++)
      note_names(printer, &requests[i].chains[j]);
  if (printer->demangled.count == old_count)
    return;
  struct demangling job = {.names = printer->demangled.items + old_count,
                           .count = printer->demangled.count - old_count};
  size_t task_count = howmany(job.count, NAMES_PER_TASK);
  job.arenas = memory_array(task_count, sizeof *job.arenas);
  parallel_for(printer->threads, task_count, demangle_some, &job);
  for (size_t i = 0; i < task_count; i++)
    arena_adopt(&printer->arena, &job.arenas[i]);
  free(job.arenas);
}

/* The frame as it is shown. */
static struct source_frame styled(const struct printer *printer, struct source_frame frame) {
  if (printer->options->functions == FUNCTIONS_NONE)
    frame.name = NULL;
  if (needs_demangling(printer, frame.name))
    frame.name =
        printer->demangled
            .items[interner_find(&printer->mangled, (const void *)&frame.name, sizeof frame.name)];
  if (printer->options->basenames) {
    frame.file = frame.file ? basename(frame.file) : NULL;
    frame.start_file = frame.start_file ? basename(frame.start_file) : NULL;
  }
  return frame;
}

/* The innermost position, under the name of the symbol that holds the code. */
static struct source_frame flattened(const struct frame_chain *chain) {
  struct source_frame frame = chain->frames[0];
  const struct source_frame *outermost = &chain->frames[chain->count - 1];
  if (outermost->named_by_symbol) {
    frame.name = outermost->name;
    frame.start_addr = outermost->start_addr;
  }
  return frame;
}

/* Gives the frames of an answer in turn. */
struct frame_source {
  const struct printer *printer;
  const struct request *request;
  size_t next;
};

static bool next_frame(struct frame_source *source, struct source_frame *frame) {
  const struct print_options *options = source->printer->options;
  const struct request *request = source->request;
  const struct frame_chain *chain = request->chains;
  if (request->kind == REQUEST_SYMBOL) {
    do {
      if (source->next == request->chain_count)
        return false;
      chain = &request->chains[source->next++];
    } while (!chain->count || !chain->frames[0].file);
    *frame = flattened(chain);
  } else {
    size_t count = request->chain_count ? chain->count : 0;
    if (source->next >= (options->inlines ? MAX(count, 1) : 1))
      return false;
    /* addr2line names the innermost function even when it shows no inlining. */
    if (!count)
      *frame = unknown_frame;
    else if (options->inlines || options->style == STYLE_GNU)
      *frame = chain->frames[source->next];
    else
      *frame = flattened(chain);
    source->next++;
  }
  *frame = styled(source->printer, *frame);
  return true;
}

struct hex_text {
  char text[sizeof "0x" + 16];
};

static struct hex_text hex_text(uint64_t number) {
  struct hex_text hex = {"0x"};
  unsigned count = (unsigned)(67 - __builtin_clzll(number | 1)) / 4;
  for (; count; count--, number >>= 4)
    hex.text[count + 1] = "0123456789abcdef"[number & 0xf];
  return hex;
}

static void write_number_after(struct output *out, const char *text, uint64_t number) {
  output_text(out, text);
  output_decimal(out, number);
}

static void write_verbose_place(struct output *out, const struct source_frame *frame,
                                enum answer_style style) {
  output_text(out, "  Filename: ");
  output_text(out, frame->file ? frame->file : "??");
  if (frame->start_line) {
    output_text(out, "\n  Function start filename: ");
    output_text(out, frame->start_file ? frame->start_file : "");
    write_number_after(out, "\n  Function start line: ", frame->start_line);
  }
  if (frame->start_addr != NO_ADDR && style == STYLE_LLVM) {
    output_text(out, "\n  Function start address: ");
    output_text(out, hex_text(frame->start_addr).text);
  }
  write_number_after(out, "\n  Line: ", frame->line);
  write_number_after(out, "\n  Column: ", frame->column);
  if (frame->discriminator)
    write_number_after(out, "\n  Discriminator: ", frame->discriminator);
}

static void write_place(struct output *out, const struct source_frame *frame,
                        enum answer_style style) {
  output_text(out, frame->file ? frame->file : "??");
  write_number_after(out, ":", frame->line);
  if (style == STYLE_LLVM) {
    write_number_after(out, ":", frame->column);
  } else if (frame->discriminator) {
    write_number_after(out, " (discriminator ", frame->discriminator);
    output_u8(out, ')');
  }
}

static void write_frame(struct output *out, const struct print_options *options,
                        const struct source_frame *frame, bool is_caller) {
  if (options->functions != FUNCTIONS_NONE) {
    if (options->pretty && is_caller)
      output_text(out, " (inlined by) ");
    output_text(out, frame->name ? frame->name : "??");
    output_text(out, options->pretty ? " at " : "\n");
  }
  if (options->verbose)
    write_verbose_place(out, frame, options->style);
  else
    write_place(out, frame, options->style);
  output_u8(out, '\n');
}

static void write_text(struct output *out, const struct printer *printer,
                       const struct request *request) {
  const struct print_options *options = printer->options;
  if (options->addresses && request->kind == REQUEST_ADDRESS) {
    output_text(out, hex_text(request->addr).text);
    output_text(out, options->pretty ? ": " : "\n");
  }
  struct frame_source source = {.printer = printer, .request = request};
  size_t count = 0;
  for (struct source_frame frame; next_frame(&source, &frame); count++)
    write_frame(out, options, &frame, count && request->kind == REQUEST_ADDRESS);
  if (!count)
    write_frame(out, options, &unknown_frame, false);
  if (options->style == STYLE_LLVM)
    output_u8(out, '\n');
}

static void write_json_frames(struct json_writer *json, const char *key,
                              struct frame_source source) {
  json_write_open(json, key, '[');
  for (struct source_frame frame; next_frame(&source, &frame);) {
    json_write_open(json, NULL, '{');
    json_write_number(json, "Column", frame.column);
    json_write_number(json, "Discriminator", frame.discriminator);
    json_write_text(json, "FileName", frame.file);
    json_write_text(json, "FunctionName", frame.name);
    json_write_number(json, "Line", frame.line);
    json_write_text(json, "StartAddress",
                    frame.start_addr == NO_ADDR ? "" : hex_text(frame.start_addr).text);
    json_write_text(json, "StartFileName", frame.start_file);
    json_write_number(json, "StartLine", frame.start_line);
    json_write_close(json, '}');
  }
  json_write_close(json, ']');
}

/* Members are in alphabetical order. */
static void write_json(struct json_writer *json, const struct printer *printer,
                       const struct request *request) {
  struct frame_source source = {.printer = printer, .request = request};
  json_write_open(json, NULL, '{');
  if (request->kind == REQUEST_ADDRESS)
    json_write_text(json, "Address", hex_text(request->addr).text);
  if (request->failure) {
    json_write_open(json, "Error", '{');
    json_write_text(json, "Message", request->failure);
    json_write_close(json, '}');
  } else if (request->kind == REQUEST_SYMBOL) {
    write_json_frames(json, "Loc", source);
  }
  json_write_text(json, "ModuleName", request->module_name);
  if (request->kind == REQUEST_SYMBOL)
    json_write_text(json, "SymName", request->symbol);
  else if (!request->failure)
    write_json_frames(json, "Symbol", source);
  json_write_close(json, '}');
}

struct rendering {
  const struct printer *printer;
  const struct request *requests;
  size_t count;
};

static void render_piece(void *context, size_t piece, struct output *out) {
  const struct rendering *job = context;
  const struct printer *printer = job->printer;
  size_t end = MIN((piece + 1) * REQUESTS_PER_PIECE, job->count);
  for (size_t i = piece * REQUESTS_PER_PIECE; i < end; i++) {
    if (printer->options->style != STYLE_JSON) {
      write_text(out, printer, &job->requests[i]);
      continue;
    }
    struct json_writer json = {.out = out, .pretty = printer->options->pretty};
    if (printer->as_array && i == 0)
      json_write_open(&json, NULL, '[');
    json.depth = printer->as_array;
    json.has_members = i > 0;
    write_json(&json, printer, &job->requests[i]);
    if (printer->as_array && i + 1 == job->count)
      json_write_close(&json, ']');
    if (!json.depth)
      output_u8(out, '\n');
  }
}

void printer_write(struct printer *printer, struct output *out, const struct request *requests,
                   size_t count) {
  demangle_new_names(printer, requests, count);
  struct rendering job = {printer, requests, count};
  if (count <= REQUESTS_PER_PIECE)
    render_piece(&job, 0, out);
  else
    output_parallel(out, printer->threads, howmany(count, REQUESTS_PER_PIECE), render_piece, &job);
}

void printer_deinit(struct printer *printer) {
  interner_deinit(&printer->mangled);
  vec_deinit(&printer->demangled);
  arena_deinit(&printer->arena);
}
