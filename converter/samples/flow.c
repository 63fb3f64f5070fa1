#include "converter/samples/flow.h"

#include "converter/samples/image_search.h"
#include "converter/samples/step_table.h"

struct image_tally {
  uint64_t leaves; /* Samples whose own address is in the image. */
  uint64_t used;   /* Samples that count for it before any other. */
};

struct flow_loader {
  struct sample_consumer consumer;
  struct flow_set *set;

  /* Of one recording. */
  VEC(uint64_t) site_samples;
  VEC(bool) site_has_binary;
  VEC(struct step) sample_steps;
  struct step_table steps;
  VEC(struct image_tally) images;

  bool has_several_inputs, has_plain, has_branches;
  const char *busiest_hint; /* Names the file with the most samples in the last recording. */
  uint64_t busiest_count;
};

static struct image_tally *tally_of(struct flow_loader *loader, uint64_t image) {
  while (loader->images.count <= image)
    vec_push(&loader->images, (struct image_tally){0});
  return &loader->images.items[image];
}

/* The scopes of a sample. A branch has no mode, but the kernel has the upper half of addresses. */
struct branch_scopes {
  struct site_scope user, kernel;
};

static struct error *search_new_sites(struct flow_loader *loader, struct replay *replay) {
  for (size_t site = loader->site_has_binary.count; site < replay->images.sites.count; site++) {
    struct image *image = images_at_site(&replay->images, (uint32_t)site);
    struct error *err = image ? image_search(replay, image) : NULL;
    if (err)
      return err;
    vec_push(&loader->site_has_binary, image && image->binary);
  }
  return NULL;
}

/* Sets `*site` to NO_INDEX unless the address lies in a binary. */
static inline struct error *site_in_binary(struct flow_loader *loader, struct replay *replay,
                                           const struct branch_scopes *scopes,
                                           uint64_t runtime_addr, uint32_t *site) {
  *site = images_site(&replay->images, runtime_addr >> 63 ? &scopes->kernel : &scopes->user,
                      runtime_addr);
  struct error *err =
      UNLIKELY(*site >= loader->site_has_binary.count) ? search_new_sites(loader, replay) : NULL;
  if (err || !loader->site_has_binary.items[*site])
    *site = NO_INDEX;
  return err;
}

static struct error *add_branches(struct flow_loader *loader, struct replay *replay,
                                  const struct perf_record *record) {
  struct branch_scopes scopes = {site_scope_of(&replay->tasks, record->pid, PERF_MODE_USER),
                                 site_scope_of(&replay->tasks, record->pid, PERF_MODE_KERNEL)};
  struct step step = {.next = NO_INDEX};
  __auto_type steps = &loader->sample_steps;
  steps->count = 0;
  for (size_t i = 0; i < record->sample.branch_count; i++) {
    struct perf_branch branch;
    if (!perf_sample_branch(&record->sample, i, &branch))
      continue;
    struct error *err = site_in_binary(loader, replay, &scopes, branch.from, &step.from);
    if (err || (err = site_in_binary(loader, replay, &scopes, branch.to, &step.to)))
      return err;
    /* An interrupt handler's branches do not break the run that it interrupted. */
    if (step.from == NO_INDEX && step.to == NO_INDEX)
      continue;
    if (step.to != NO_INDEX)
      vec_push(steps, step);
    step.next = step.from;
  }
  step_table_count(&loader->steps, steps->items, steps->count);
  if (steps->count)
    tally_of(loader, replay->images.sites.items[steps->items->to].image)->used++;
  return NULL;
}

static enum perf_branch_use branch_use(const struct replay *replay) {
  return perf_event_branch_use(&replay->recording.events.items[replay->event]);
}

static struct error *add_sample(struct sample_consumer *consumer, struct replay *replay,
                                const struct perf_record *record) {
  struct flow_loader *loader = (struct flow_loader *)consumer;
  if (record->kind != RECORD_SAMPLE)
    return NULL;
  bool is_plain = branch_use(replay) != BRANCHES_ALL;
  struct site_scope scope = site_scope_of(&replay->tasks, record->pid, record->sample.mode);
  uint32_t site = images_site(&replay->images, &scope, record->sample.ip);
  uint64_t image = replay->images.sites.items[site].image;
  if (image != NO_INDEX) {
    tally_of(loader, image)->leaves++;
    tally_of(loader, image)->used += is_plain;
  }
  if (!is_plain)
    return add_branches(loader, replay, record);
  while (loader->site_samples.count <= site)
    vec_push(&loader->site_samples, 0);
  loader->site_samples.items[site]++;
  return NULL;
}

static void forget_recording(struct sample_consumer *consumer) {
  struct flow_loader *loader = (struct flow_loader *)consumer;
  vec_deinit(&loader->site_samples);
  vec_deinit(&loader->site_has_binary);
  vec_deinit(&loader->sample_steps);
  step_table_deinit(&loader->steps);
  vec_deinit(&loader->images);
}

static struct binary_flows *flows_of(struct flow_set *set, const struct image *image) {
  size_t index = 0;
  while (index < set->binaries.count && set->binaries.items[index].binary != image->binary)
    index++;
  if (index == set->binaries.count)
    vec_push(&set->binaries, (struct binary_flows){.binary = image->binary, .code = image->code});
  return &set->binaries.items[index];
}

static void add_flow(struct flow_set *set, const struct image *image, struct flow flow) {
  struct binary_flows *own = flows_of(set, image);
  uint64_t key[] = {flow.from, flow.to, flow.kind};
  uint32_t number = interner_add(&own->keys, key, sizeof key);
  if (number == own->flows.count)
    vec_push(&own->flows, (struct flow){flow.from, flow.to, .kind = flow.kind});
  struct flow *sum = &own->flows.items[number];
  sum->count = add_saturating(sum->count, flow.count);
  sum->samples += flow.samples;
}

/* The binary of a site, which may be NO_INDEX. Null if there is none, or it has no code there. */
static struct binary *locate(const struct images *images, uint32_t site, uint64_t *elf_addr) {
  const struct image *image = site == NO_INDEX ? NULL : images_at_site(images, site);
  return image && image->binary && image_elf_addr(image, images->sites.items[site].addr, elf_addr)
             ? image->binary
             : NULL;
}

static void commit_flows(struct flow_loader *loader, const struct images *images, uint32_t weight) {
  uint64_t addr, other;
  for (uint32_t site = 0; site < loader->site_samples.count; site++) {
    uint64_t count = multiply_saturating(loader->site_samples.items[site], weight);
    struct binary *binary = count ? locate(images, site, &addr) : NULL;
    if (binary)
      add_flow(loader->set, images_at_site(images, site),
               (struct flow){addr, addr, count, FLOW_SAMPLE, loader->site_samples.items[site]});
    loader->has_plain |= binary != NULL;
  }
  for (size_t i = 0; i < loader->steps.slot_count; i++) {
    const struct step *step = &loader->steps.slots[i].step;
    uint64_t count = multiply_saturating(loader->steps.slots[i].count, weight);
    struct binary *binary = count ? locate(images, step->to, &addr) : NULL;
    if (!binary)
      continue;
    const struct image *image = images_at_site(images, step->to);
    uint64_t from = locate(images, step->from, &other) == binary ? other : FLOW_OUTSIDE;
    add_flow(loader->set, image, (struct flow){from, addr, count, FLOW_BRANCH, 0});
    if (locate(images, step->next, &other) == binary && addr <= other)
      add_flow(loader->set, image, (struct flow){addr, other, count, FLOW_RUN, 0});
    loader->has_branches = true;
  }
}

static struct error *commit_recording(struct sample_consumer *consumer, struct replay *replay,
                                      uint32_t weight) {
  struct flow_loader *loader = (struct flow_loader *)consumer;
  struct session *session = replay->session;
  struct error *err = image_search_finish(replay);
  if (err)
    return err;
  commit_flows(loader, &replay->images, weight);
  uint64_t used = 0;
  loader->busiest_count = 0;
  for (size_t i = 0; i < replay->images.list.count; i++) {
    const struct image *image = &replay->images.list.items[i];
    const struct image_tally *tally = tally_of(loader, i);
    if (image->binary)
      image_search_accept(replay, image);
    for (size_t k = 0; k < loader->set->binaries.count; k++) {
      if (loader->set->binaries.items[k].binary == image->binary) {
        loader->set->binaries.items[k].samples += tally->used;
        used += tally->used;
      }
    }
    if (image->kind == IMAGE_FILE && tally->leaves > loader->busiest_count) {
      loader->busiest_count = tally->leaves;
      loader->busiest_hint = arena_printf(&session->arena, " (most are in %s)", image->path);
    }
  }
  session->stats.samples_kept += used;
  if (!used && loader->busiest_count && loader->has_several_inputs)
    report_warning(&session->job->reporter,
                   "%s: it adds nothing, since none of its samples%s lies in the given binaries; "
                   "name its binary too with --profiled-binary",
                   replay->path, loader->busiest_hint);
  if (branch_use(replay) == BRANCHES_FILTERED)
    report_warning(&session->job->reporter,
                   "%s: it holds only some kinds of branches, so just the sampled addresses are "
                   "used; record with -b",
                   replay->path);
  return NULL;
}

static struct error *explain_no_flows(const struct flow_loader *loader, struct session *session,
                                      struct input_span inputs) {
  const struct job *job = session->job;
  const char *subject = inputs.count == 1 ? input_name(inputs.items) : "the inputs";
  if (!session->stats.samples_read)
    return error_create("%s: there are no samples to make a profile of; record for longer",
                        subject);
  const char *hint = inputs.count == 1 && loader->busiest_hint ? loader->busiest_hint : "";
  if (!job->binaries.count && !job->binary_dirs.count && !job->samples.symfs &&
      !job->samples.build_id_dir && !job->samples.vmlinux)
    return error_create("%s: a sample profile needs the binary that the samples%s lie in; name it "
                        "with --profiled-binary, or its folder with --binary-dir",
                        subject, hint);
  return error_create(
      "%s: no sample lies in %s%s; name the very binary that was recorded with "
      "--profiled-binary, under its recorded name if the recording has no build ids",
      subject, job->binaries.count == 1 ? job->binaries.items[0] : "those binaries", hint);
}

struct error *flow_set_load(struct flow_set *set, struct session *session,
                            struct input_span inputs) {
  *set = (struct flow_set){0};
  struct flow_loader loader = {.consumer = {add_sample, commit_recording, forget_recording},
                               .set = set,
                               .has_several_inputs = inputs.count > 1};
  struct perf_event event;
  struct error *err = image_search_check_options(session);
  if (err || (err = replay_inputs(session, inputs, &loader.consumer, &event)))
    return err;
  if (!set->binaries.count)
    return explain_no_flows(&loader, session, inputs);
  image_search_report_unused(session);
  if (loader.has_plain && loader.has_branches)
    report_warning(&session->job->reporter,
                   "only some inputs have branch stacks, and each of their samples outweighs many "
                   "of the others; record all in the same way");
  return NULL;
}

void flow_set_deinit(struct flow_set *set) {
  for (size_t i = 0; i < set->binaries.count; i++) {
    vec_deinit(&set->binaries.items[i].flows);
    interner_deinit(&set->binaries.items[i].keys);
  }
  vec_deinit(&set->binaries);
}
