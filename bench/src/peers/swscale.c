// Runs libswscale on frames in the caller's memory.

#include <libavutil/frame.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
#include <stdlib.h>

typedef struct {
  SwsContext *context;
  AVFrame *input, *output;
} Scaler;

static void keep(void *opaque, uint8_t *data) {
  (void)opaque;
  (void)data;
}

static AVFrame *wrap(const char *format, int width, int height, uint8_t *data) {
  AVFrame *frame = av_frame_alloc();
  frame->format = av_get_pix_fmt(format);
  frame->width = width;
  frame->height = height;
  int bytes = av_image_fill_arrays(frame->data, frame->linesize, data, frame->format, width, height, 1);
  frame->buf[0] = av_buffer_create(data, bytes, keep, NULL, 0);
  return frame;
}

// The modes are 0 for the default, 1 for the accurate flags and 2 for the operation lists, without dither.
Scaler *scaler_new(int mode, const char *from, const int from_size[2], uint8_t *input, const char *to,
                   const int to_size[2], uint8_t *output) {
  Scaler *scaler = malloc(sizeof *scaler);
  scaler->context = sws_alloc_context();
  scaler->context->threads = 1;
  scaler->context->flags = SWS_BICUBIC;
  if (mode == 1) scaler->context->flags |= SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
  if (mode == 2) {
    scaler->context->flags |= SWS_UNSTABLE;
    scaler->context->dither = SWS_DITHER_NONE;
  }
  scaler->input = wrap(from, from_size[0], from_size[1], input);
  scaler->output = wrap(to, to_size[0], to_size[1], output);
  return scaler;
}

int scaler_run(Scaler *scaler) { return sws_scale_frame(scaler->context, scaler->output, scaler->input); }

void scaler_free(Scaler *scaler) {
  sws_free_context(&scaler->context);
  av_frame_free(&scaler->input);
  av_frame_free(&scaler->output);
  free(scaler);
}
