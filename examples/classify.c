/* Classifies a recording with a model from Python, without a heap.
 *
 *     msense train index.csv --rate 8000 -o emotion.msense
 *     sox a.wav -r 8000 -c 1 -t s16 - | classify emotion.msense 8000
 */
#include <msense.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* These are roomy. Firmware would keep the model in flash, and take the other sizes from
 * msense_model_size and msense_stream_size. */
static _Alignas(MSENSE_ALIGNMENT) uint8_t bytes[16 << 20];
static uint8_t memory[256 << 10];
static uint8_t workspace[16 << 20];

/* Reads until the buffer is full or the file ends; stdio would allocate. */
static size_t fill(int file, void *buffer, size_t size) {
    size_t filled = 0;
    for (ssize_t count = 1; count > 0 && filled < size; filled += count > 0 ? (size_t)count : 0)
        count = read(file, (char *)buffer + filled, size - filled);
    return filled;
}

static msense_status classify(const msense_model *model, float rate, msense_decision *decision,
                              msense_error *error) {
    const msense_stream_config config = msense_stream_defaults(rate);
    const msense_sink sink = msense_decision_sink(decision);
    const size_t channels = msense_model_describe(model).width;
    msense_stream *stream;
    msense_status status =
        msense_stream_open(model, &config, workspace, sizeof workspace, &stream, error);

    int16_t pcm[1024];
    const size_t row_size = channels * sizeof *pcm;
    for (size_t rows = 1; status == MSENSE_OK && rows > 0;) {
        rows = fill(STDIN_FILENO, pcm, sizeof pcm / row_size * row_size) / row_size;
        status = rows > 0 ? msense_push_pcm(stream, pcm, rows, sink, error)
                          : msense_flush(stream, sink, error);
    }
    return status;
}

int main(int count, char **arguments) {
    const int file = count == 3 ? open(arguments[1], O_RDONLY) : -1;
    if (file < 0) {
        fputs("usage: classify MODEL RATE < 16-bit PCM\n", stderr);
        return EXIT_FAILURE;
    }
    const size_t size = fill(file, bytes, sizeof bytes);
    close(file);

    const msense_model *model;
    msense_decision decision = {0};
    msense_error error;
    if (msense_model_open(bytes, size, msense_all_stages, memory, sizeof memory, &model, &error) ||
        classify(model, strtof(arguments[2], nullptr), &decision, &error)) {
        fprintf(stderr, "classify: %s\n", error.message);
        return EXIT_FAILURE;
    }
    const char *label = msense_model_label(model, 0, decision.best);
    setvbuf(stdout, nullptr, _IONBF, 0); /* or stdio would allocate a buffer */
    if (decision.count > 0 && label)
        printf("%s %.9g\n", label, decision.score);
    else
        puts("no decision");
    return EXIT_SUCCESS;
}
