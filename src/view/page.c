/* The page is fixed text around the picture, which is deflated and in base64: so nothing that a
 * graph holds can ever be read as markup. */
#include <zlib.h>

#include "view/page_text.h"
#include "view/view.h"

enum { DEFLATE_STEP = 1 << 20 };

static void *allocate(void *job, unsigned count, unsigned size) {
  return job_alloc(job, count, size);
}

static void release(void *job, void *memory) { (void)job, (void)memory; }

static Span deflated(Job *job, Span bytes) {
  z_stream stream = {.zalloc = allocate, .zfree = release, .opaque = job};
  if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK) job_out_of_memory(job);
  Buffer out = {.job = job};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    job_poll(job);
    size_t step = bytes.size < DEFLATE_STEP ? bytes.size : DEFLATE_STEP;
    stream.next_in = (Bytef *)bytes.data;
    stream.avail_in = (uInt)step;
    stream.next_out = (Bytef *)buffer_reserve(&out, DEFLATE_STEP);
    stream.avail_out = DEFLATE_STEP;
    status = deflate(&stream, step == bytes.size ? Z_FINISH : Z_NO_FLUSH);
    bytes = span_after(bytes, step - stream.avail_in);
    out.size += DEFLATE_STEP - stream.avail_out;
  }
  return buffer_span(&out);
}

static void append_base64(Buffer *out, Span bytes) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < bytes.size; at += 3) {
    size_t count = bytes.size - at < 3 ? bytes.size - at : 3;
    uint32_t group = 0;
    for (size_t i = 0; i < count; i++)
      group |= (uint32_t)(uint8_t)bytes.data[at + i] << (16 - 8 * i);
    for (size_t i = 0; i < 4; i++)
      buffer_append_byte(out, i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
  }
}

void write_page(Buffer *out, const Picture *picture) {
  Job *job = out->job;
  if (!PAGE_HAS_LAYOUT)
    job_fail(job, STATUS_UNIMPLEMENTED,
             "this build has no layout library (node-dagre-layout), so it can only write DOT");
  uint8_t *packed = NEW_UNSET(job, uint8_t, shaped__v1__picture__get_packed_size(picture));
  Span bytes = {(char *)packed, shaped__v1__picture__pack(picture, packed)};
  buffer_append_text(out, page_before_picture);
  append_base64(out, deflated(job, bytes));
  buffer_append_text(out, page_after_picture);
}
