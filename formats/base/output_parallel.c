#include "formats/base/output_parallel.h"

#include "formats/base/parallel.h"

/* Only one thread can write at a time, and a few suffice to keep it busy. */
enum { MAX_RENDERERS = 4 };

struct rendering {
  struct output *out;
  void (*render)(void *context, size_t index, struct output *piece);
  void *context;
  struct output pieces[MAX_RENDERERS];
  struct turns turns;
};

static void render_piece(void *context, size_t index, unsigned worker) {
  struct rendering *rendering = context;
  struct output piece = rendering->pieces[worker]; /* A copy, off the others' cache line. */
  if (!piece.sink)
    output_open_memory(&piece);
  output_clear(&piece);
  rendering->render(rendering->context, index, &piece);
  rendering->pieces[worker] = piece;

  struct bytes bytes = output_contents(&piece);
  turns_wait(&rendering->turns, index);
  output_bytes(rendering->out, bytes.data, bytes.size);
  turns_pass(&rendering->turns);
}

void output_parallel(struct output *out, unsigned threads, size_t count,
                     void (*render)(void *context, size_t index, struct output *piece),
                     void *context) {
  struct rendering rendering = {out, render, context, .turns = TURNS_INITIALIZER};
  parallel_for(MIN(parallel_thread_count(threads), (unsigned)MAX_RENDERERS), count, render_piece,
               &rendering);
  for (size_t i = 0; i < MAX_RENDERERS; i++)
    output_discard(&rendering.pieces[i]);
}
