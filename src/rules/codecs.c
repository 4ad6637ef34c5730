/* Image and sound files. Their contents decide the sizes that the attrs leave open. */
#include "infer/rule.h"

static Dim decoded_channels(Infer *c) {
  int64_t channels = attr_int(c, ATTR_channels);
  require(c, channels >= 0 && channels <= 4 && channels != 2, "channels must be 0, 1, 3 or 4");
  return channels ? channels : dim_fresh(c, 1, 4);
}

/* DecodeJpeg, DecodePng and DecodeBmp each read any format, and give one frame. */
static void decode_still(Infer *c) {
  in_dims(c, 0, 0);
  Dim height = dim_fresh(c, 0, DIM_UNKNOWN), width = dim_fresh(c, 0, DIM_UNKNOWN);
  dims_copy(out_dims(c, 0, 3), (Dim[]){height, width, decoded_channels(c)}, 3);
}

/* With expand_animations, a GIF has an axis more than the other formats. */
static void decode_any(Infer *c) {
  if (attr_bool(c, ATTR_expand_animations))
    in_dims(c, 0, 0);
  else
    decode_still(c);
}

static void decode_and_crop(Infer *c) {
  const Dim *window = in_elements(c, 1, 4);
  dims_copy(out_dims(c, 0, 3), (Dim[]){window[2], window[3], decoded_channels(c)}, 3);
}

static void encode_jpeg(Infer *c) {
  require(c, in_dim(c, 0, 2) != 2, "a JPEG has 1 or 3 channels");
}

static Dim desired_size(Infer *c, AttrId id) {
  int64_t size = attr_int(c, id);
  return size == -1 ? DIM_UNKNOWN : dim_of(size);
}

static void decode_wav(Infer *c) {
  out_matrix(c, 0, desired_size(c, ATTR_desired_samples), desired_size(c, ATTR_desired_channels));
}

static const Rule rules[] = {
    {OP_DecodeBmp, .shape = decode_still, .reason = REASON_DATA},
    {OP_DecodeJpeg, .shape = decode_still, .reason = REASON_DATA},
    {OP_DecodePng, .shape = decode_still, .reason = REASON_DATA},
    {OP_DecodeImage, .shape = decode_any, .reason = REASON_DATA},
    {OP_DecodeGif, .pattern = "[] -> [?, ?, ?, 3]", .reason = REASON_DATA},
    {OP_DecodeAndCropJpeg, .pattern = "[], [4] ->", .shape = decode_and_crop,
     .reason = REASON_DATA},
    {OP_ExtractJpegShape, .pattern = "[] -> [3]", .reason = REASON_DATA},
    {OP_DecodeWav, .pattern = "[] -> _, []", .shape = decode_wav, .reason = REASON_DATA},
    {OP_EncodeJpeg, .pattern = "[?, ?, c] where c <= 3 -> []", .shape = encode_jpeg},
    {OP_EncodeJpegVariableQuality, .pattern = "[?, ?, c], [] where c <= 3 -> []",
     .shape = encode_jpeg},
    {OP_EncodePng, .pattern = "[..., ?, ?, c] where c <= 4 -> [...]"},
    {OP_EncodeWav, .pattern = "[?, ?], [] -> []"},
};

const RuleFamily codecs_rules = {rules, COUNT_OF(rules)};
