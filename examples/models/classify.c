// Prints the best class and its score for each image of a batch. It serves the folders of
// export_resnet18.py and export_keras.py. With a third argument, it saves all the scores there.
#include "model.h"

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) stop("usage: classify FOLDER IMAGES.npy [SCORES.npy]");
  model m = model_open(argv[1]);
  hlorun_buffer *images = NULL, *scores = NULL;
  check(hlorun_npy_read(m.client, argv[2], HLORUN_DTYPE_NONE, &images, &err));
  check(hlorun_function_call_buffers(m.function, &images, 1, &scores, 1, NULL, &err));

  const hlorun_tensor_info *type = hlorun_buffer_info(scores);
  if (type->dtype != HLORUN_F32 || type->rank != 2) stop("the model gives no table of scores");
  const float *row = hlorun_buffer_data(scores);
  for (int64_t image = 0; image < type->dims[0]; image++, row += type->dims[1]) {
    size_t best = index_of_largest(row, (size_t)type->dims[1]);
    printf("%zu %g\n", best, (double)row[best]);
  }
  if (argc == 4) check(hlorun_npy_write(scores, argv[3], &err));
  hlorun_buffer_free(scores);
  hlorun_buffer_free(images);
  model_close(&m);
  return 0;
}
