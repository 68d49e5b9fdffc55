/* In place of libFuzzer: runs the target once on each file that is named. */
#include "support/fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int count, char **paths)
{
    static uint8_t input[1 << 20];
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        EXPECT(file, "cannot open %s", paths[i]);
        size_t size = fread(input, 1, sizeof input, file);
        EXPECT(feof(file), "cannot read all of %s", paths[i]);
        fclose(file);
        puts(paths[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(input, size);
    }
    return 0;
}
