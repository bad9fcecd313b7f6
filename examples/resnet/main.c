// Classifies image.f32 with ResNet-18. export.py writes it, and labels.txt.

#include "resnet18.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { kClasses = 1000 };

int main(void) {
  static float image[3 * 224 * 224];
  FILE *pixels = fopen("image.f32", "rb"), *labels = fopen("labels.txt", "r");
  if (!pixels || !labels || fread(image, sizeof image, 1, pixels) != 1) {
    fputs("cannot read image.f32 and labels.txt; run export.py\n", stderr);
    return 1;
  }

  float scores[kClasses];
  kiln_status status = resnet18_forward(NULL, image, scores);
  if (status != 0) {
    fprintf(stderr, "%s\n", resnet18_status_message(status));
    return 1;
  }

  int best = 0;
  for (int i = 1; i < kClasses; ++i)
    if (scores[i] > scores[best])
      best = i;
  float total = 0;
  for (int i = 0; i < kClasses; ++i)
    total += expf(scores[i] - scores[best]);
  char label[256];
  for (int line = 0; line <= best; ++line)
    if (!fgets(label, sizeof label, labels))
      return 1;
  printf("kiln: %.*s (%.1f%%)\n", (int)strcspn(label, "\n"), label,
         100 / total);
}
