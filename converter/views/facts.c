#include "converter/views/facts.h"

#include "converter/samples/samples.h"
#include "converter/views/heap_view.h"
#include "converter/views/view_json.h"
#include "formats/memprof_indexed/read.h"
#include "formats/memprof_indexed/versions.h"
#include "formats/memprof_raw/read.h"
#include "formats/memprof_yaml/read.h"

struct survey {
  struct session *session;
  json_t *facts;
  struct heap_profile profile;
  /* For a raw profile: */
  unsigned versions; /* A bit for each. */
  uint64_t dumps, cut_stacks;
};

static void add_fact(struct survey *survey, const char *key, json_t *value) {
  json_object_set_new(survey->facts, key, value);
}

static struct error *begin_dump(void *context, const struct raw_dump *dump) {
  struct survey *survey = context;
  struct code_table *code = &survey->session->code;
  survey->versions |= 1U << dump->version;
  survey->dumps++;
  for (size_t i = 0; i < dump->segment_count; i++) {
    if (dump->segments[i].build_id.size == 0)
      continue;
    uint32_t module = code_table_module(code, &dump->segments[i].build_id, "");
    code->modules.items[module].is_program |= i == 0;
  }
  return NULL;
}

/* Only totals are wanted, so all stacks may look alike. */
static uint32_t locate(void *context, uint64_t runtime_addr) {
  (void)runtime_addr;
  const struct survey *survey = context;
  return code_table_address(&survey->session->code, NO_INDEX, 0);
}

static struct error *end_dump(void *context, const struct raw_dump *dump) {
  struct survey *survey = context;
  survey->cut_stacks += dump->cut_stack_count;
  return NULL;
}

static json_t *modules_json(const struct code_table *code) {
  json_t *modules = json_array();
  for (size_t i = 0; i < code->modules.count; i++) {
    const struct module *module = &code->modules.items[i];
    json_array_append_new(modules,
                          json_pack("{sssb}", "build_id", build_id_format(&module->build_id).hex,
                                    "program", module->is_program));
  }
  return modules;
}

static struct error *survey_raw(struct survey *survey, struct stream *stream) {
  struct raw_visitor visitor = {begin_dump, locate, end_dump, survey};
  struct error *err = raw_read(stream, &visitor, survey->session->job->threads, &survey->profile);
  if (err)
    return err;
  json_t *versions = json_array();
  for (unsigned left = survey->versions; left; left &= left - 1)
    json_array_append_new(versions, json_integer(__builtin_ctz(left)));
  add_fact(survey, "versions", json_pack("{so}", "raw", versions));
  add_fact(survey, "read_by_clang", json_array());
  add_fact(survey, "dumps", json_count(survey->dumps));
  add_fact(survey, "modules", modules_json(&survey->session->code));
  add_fact(survey, "cut_stacks", json_count(survey->cut_stacks));
  return NULL;
}

static json_t *readers_json(const struct indexed_facts *facts) {
  json_t *releases = json_array();
  for (unsigned release = CLANG_OLDEST; facts->has_memprof && release <= CLANG_NEWEST; release++)
    if (clang_reads_container(release, facts->container_version) &&
        clang_reads_section(release, facts->section_version) &&
        /* Releases that know no other section know no other schema either. */
        (clang_reads_section(release, INDEXED_DEFAULT_VERSIONS.section) ||
         facts->schema == HEAP_SCHEMA_NO_HISTOGRAM))
      json_array_append_new(releases, json_integer(release));
  return releases;
}

static struct error *survey_indexed(struct survey *survey, struct stream *stream) {
  struct indexed_facts facts;
  struct error *err =
      stream_explain(stream, indexed_read(stream_peek_all(stream), &survey->profile, &facts));
  if (err)
    return err;
  add_fact(survey, "versions",
           json_pack("{soso}", "container", json_count(facts.container_version), "section",
                     facts.has_memprof ? json_count(facts.section_version) : json_null()));
  add_fact(survey, "read_by_clang", readers_json(&facts));
  add_fact(survey, "has_memprof", json_boolean(facts.has_memprof));
  add_fact(survey, "has_counters", json_boolean(facts.has_counters));
  add_fact(survey, "functions", json_count(facts.record_count));
  return NULL;
}

static struct error *survey_yaml(struct survey *survey, struct stream *stream) {
  add_fact(survey, "read_by_clang", json_array());
  return stream_explain(stream, memprof_yaml_read(stream, &survey->profile));
}

static void add_content(struct survey *survey, enum input_kind kind) {
  const struct heap_profile *profile = &survey->profile;
  struct tally total = {0};
  uint64_t entries = 0;
  for (size_t i = 0; i < profile->contexts.list.count; i++) {
    tally_context(&total, &profile->contexts, i);
    entries += profile->contexts.list.items[i].entries;
  }
  total.contexts = entries;
  json_add_tally(survey->facts, &total);
  if (kind == INPUT_MEMPROF_RAW)
    return;
  add_fact(survey, "call_sites", json_count(profile->call_sites.count));
  add_fact(survey, "has_data_accesses", json_boolean(profile->data_access != NULL));
  json_t *fields = json_array();
  for (heap_schema left = profile->recorded; left; left &= left - 1)
    json_array_append_new(fields, json_string(heap_fields[__builtin_ctz(left)].name));
  add_fact(survey, "fields", fields);
}

static struct error *survey_input(void *context, const struct job_input *input,
                                  const struct input_format *format, struct stream *stream) {
  static struct error *(*const surveys[])(struct survey *, struct stream *) = {
      [INPUT_MEMPROF_RAW] = survey_raw,
      [INPUT_MEMPROF_INDEXED] = survey_indexed,
      [INPUT_MEMPROF_YAML] = survey_yaml,
  };
  struct survey *survey = context;
  add_fact(survey, "file", json_text(input->path));
  add_fact(survey, "kind", json_string(format->key));
  if (format->family == FAMILY_SAMPLES)
    return samples_describe(survey->session, input->path, stream, survey->facts);
  struct error *err = surveys[format->kind](survey, stream);
  if (!err)
    add_content(survey, format->kind);
  return err;
}

struct error *facts_gather(struct session *session, json_t **facts) {
  struct survey survey = {.session = session, .facts = json_object()};
  heap_profile_init(&survey.profile, &session->code, HEAP_SCHEMA_CLANG, false);
  struct input_span inputs = job_inputs(session->job);
  enum profile_family family;
  struct error *err = session_family(session, inputs, &family);
  if (!err)
    err = session_read_inputs(session, inputs, family, survey_input, &survey);
  heap_profile_deinit(&survey.profile);
  if (err)
    json_decref(survey.facts);
  else
    *facts = survey.facts;
  return err;
}
