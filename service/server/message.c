#include "server/message.h"

#include <grpc/support/alloc.h>
#include <stdlib.h>
#include <zlib.h>

#include "server/handoff.h"
#include "server/machine.h"

/* A large message's slices go back to the system in steps of this size as they are copied. */
#define RELEASE_STEP (32 * MIB)
/* The work between two looks at the cancellation flag. */
#define INFLATE_STEP (128 * KIB)

size_t message_footprint(size_t size) { return size + smaller(size, RELEASE_STEP); }

/* Leaves the message as a single slice. If the job is cancelled meanwhile, its content is lost. */
static Span join_slices(Job *job, grpc_slice_buffer *slices) {
  if (slices->count == 0) return SPAN("");
  if (slices->count == 1) return slice_span(&slices->slices[0]);
  size_t size = slices->length, copied = 0, released = 0;
  char *joined = malloc(size);
  if (!joined) job_fail(job, STATUS_RESOURCE_EXHAUSTED, "the system has no memory left");
  while (slices->count && !(job->cancelled && *job->cancelled)) {
    grpc_slice slice = grpc_slice_buffer_take_first(slices);
    memcpy(joined + copied, GRPC_SLICE_START_PTR(slice), GRPC_SLICE_LENGTH(slice));
    copied += GRPC_SLICE_LENGTH(slice);
    grpc_slice_unref(slice);
    if (copied - released >= RELEASE_STEP) {
      process_trim();
      released = copied;
    }
  }
  grpc_slice_buffer_reset_and_unref(slices);
  grpc_slice_buffer_add(slices, grpc_slice_new(joined, size, free));
  job_poll(job);
  return (Span){joined, size};
}

static Span inflate_capped(Job *job, Span compressed, size_t limit) {
  z_stream stream = {.next_in = (Bytef *)compressed.data,
                     .zalloc = job_alloc_callback,
                     .zfree = job_free_callback,
                     .opaque = job};
  enum { GZIP_OR_DEFLATE = MAX_WBITS + 32 };
  int result = inflateInit2(&stream, GZIP_OR_DEFLATE);
  char *bytes = NULL;
  size_t size = 0, capacity = 0;
  while (result == Z_OK && size <= limit) {
    job_poll(job);
    if (size == capacity) {
      capacity = smaller(size + size / 2 + 16 * KIB, limit + 1);
      bytes = arena_grow(job->arena, bytes, size, capacity);
      if (!bytes) job_out_of_memory(job);
    }
    stream.avail_in = (uInt)smaller(compressed.size - stream.total_in, INFLATE_STEP);
    stream.next_out = (Bytef *)bytes + size;
    stream.avail_out = (uInt)smaller(capacity - size, INFLATE_STEP);
    result = inflate(&stream, Z_NO_FLUSH);
    size = stream.total_out;
  }
  if (size > limit)
    job_fail(job, STATUS_RESOURCE_EXHAUSTED,
             "the request inflates to more than the limit of %zu bytes", limit);
  if (result != Z_STREAM_END || stream.total_in < compressed.size)
    job_fail(job, STATUS_INVALID_ARGUMENT, "the compressed request is damaged at byte %lu: %s",
             stream.total_in,
             stream.msg               ? stream.msg
             : result == Z_STREAM_END ? "bytes follow its end"
                                      : "it ends early");
  return (Span){bytes, size};
}

Span message_read(Job *job, grpc_byte_buffer *message, size_t limit) {
  size_t size = grpc_byte_buffer_length(message);
  if (size > limit)
    job_fail(job, STATUS_RESOURCE_EXHAUSTED, "the request has %zu bytes, and the limit is %zu",
             size, limit);
  Span bytes = join_slices(job, &message->data.raw.slice_buffer);
  if (message->data.raw.compression == GRPC_COMPRESS_NONE) return bytes;
  return inflate_capped(job, bytes, limit);
}

void arena_destroy(Arena *arena) {
  if (arena) arena_reset(arena, 0);
  gpr_free(arena);
}

static void destroy_slice_owner(void *arena) {
  TAKE_FROM_GRPC(arena);
  arena_destroy(arena);
}

grpc_slice slice_of_arena(Arena *arena, Span bytes) {
  HAND_TO_GRPC(arena);
  return grpc_slice_new_with_user_data((void *)bytes.data, bytes.size, destroy_slice_owner, arena);
}
