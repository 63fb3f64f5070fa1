#include "converter/stats_json.h"

#include "converter/json_values.h"

static json_t *tally_json(const struct tally *tally) {
  return json_pack("{sososo}", "contexts", json_count(tally->contexts), "allocations",
                   json_count(tally->allocations), "bytes", json_count(tally->bytes));
}

static json_t *counts_by_state(const uint64_t *counts) {
  json_t *object = json_object();
  for (enum location_state state = 0; state < LOCATION_STATE_COUNT; state++)
    if (counts[state])
      json_object_set_new(object, location_state_key(state), json_count(counts[state]));
  return object;
}

static json_t *tallies_by_state(const struct tally *tallies) {
  json_t *object = json_object();
  for (enum location_state state = 0; state < LOCATION_STATE_COUNT; state++)
    if (tallies[state].contexts)
      json_object_set_new(object, location_state_key(state), tally_json(&tallies[state]));
  return object;
}

static json_t *files_json(const struct stats *stats) {
  json_t *skipped = json_array();
  for (size_t i = 0; i < stats->skipped.count; i++)
    json_array_append_new(skipped,
                          json_pack("{soso}", "path", json_text(stats->skipped.items[i].path),
                                    "reason", json_text(stats->skipped.items[i].reason)));
  return json_pack("{sososososo}", "read", json_count(stats->files_read), "bytes_read",
                   json_count(stats->file_bytes_read), "skipped", skipped, "written",
                   json_count(stats->files_written), "bytes_written",
                   json_count(stats->file_bytes_written));
}

bool module_was_hit(const struct module_stats *stats) {
  for (enum location_state state = 0; state < LOCATION_STATE_COUNT; state++)
    if (stats->locations[state])
      return true;
  return stats->kept.contexts || stats->dropped.contexts;
}

static json_t *modules_json(const struct session *session) {
  json_t *modules = json_array();
  for (size_t i = 0; i < session->stats.modules.count; i++) {
    const struct module *module = &session->code.modules.items[i];
    const struct module_stats *stats = &session->stats.modules.items[i];
    if (module_was_hit(stats))
      json_array_append_new(modules, json_pack("{sosssososo}", "path", json_text(module->path),
                                               "build_id", build_id_format(&module->build_id).hex,
                                               "kept", tally_json(&stats->kept), "dropped",
                                               tally_json(&stats->dropped), "addresses",
                                               counts_by_state(stats->locations)));
  }
  return modules;
}

void stats_write_json(struct output *out, const struct session *session) {
  const struct stats *stats = &session->stats;
  json_t *root = json_object();
  json_object_set_new(root, "files", files_json(stats));
  json_object_set_new(root, "dumps", json_count(stats->dumps));
  json_object_set_new(root, "read", tally_json(&stats->read));
  json_object_set_new(root, "kept", tally_json(&stats->kept));
  json_object_set_new(root, "dropped", tally_json(&stats->dropped));
  json_object_set_new(root, "dropped_by_reason", tallies_by_state(stats->dropped_by_reason));
  json_object_set_new(root, "frames_dropped", counts_by_state(stats->frames_dropped));
  json_object_set_new(root, "cut_stacks", json_count(stats->cut_stacks));
  json_object_set_new(root, "contexts_written", json_count(stats->contexts_written));
  json_object_set_new(root, "contexts_scaled", json_count(stats->contexts_scaled));
  json_object_set_new(root, "samples",
                      json_pack("{sosososo}", "read", json_count(stats->samples_read),
                                "without_debug_info", json_count(stats->samples_without_debug_info),
                                "kept", json_count(stats->samples_kept), "lost",
                                json_count(stats->samples_lost)));
  json_object_set_new(root, "modules", modules_json(session));
  json_print(root, out);
}
