/* Runs a clip on a worker, and prints its decision and what each stage cost there. The samples
 * must have the model's rate, which `msense inspect` shows.
 *
 *     sox a.wav -r 8000 -c 1 -t f32 - | remote emotion.msense msense worker cortex-m4
 *     sox a.wav -r 8000 -c 1 -t f32 - | remote emotion.msense ssh pi msense-worker
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <msense.h>

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Long enough for `msense worker` to build one, the first time. */
enum { PATIENCE_MS = 120000 };

static bool move(int socket, short direction, char *data, size_t size) {
    while (size > 0) {
        if (poll(&(struct pollfd){socket, direction, 0}, 1, PATIENCE_MS) != 1)
            return false;
        const ssize_t moved = direction == POLLIN
                                  ? recv(socket, data, size, 0)
                                  : send(socket, data, size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (moved <= 0)
            return false;
        data += moved;
        size -= (size_t)moved;
    }
    return true;
}

static bool read_worker(void *socket, void *data, size_t size) {
    return move(*(int *)socket, POLLIN, data, size);
}

static bool write_worker(void *socket, const void *data, size_t size) {
    return move(*(int *)socket, POLLOUT, (char *)data, size);
}

/* Starts a command with its standard input and output on a socket. */
static pid_t start(char **command, int *socket) {
    int ends[2];
    const pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
    if (child == 0) {
        close(ends[0]);
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        /* NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user's own command */
        execvp(command[0], command);
        _exit(EXIT_FAILURE);
    }
    if (child > 0) {
        close(ends[1]);
        *socket = ends[0];
    }
    return child;
}

static msense_status run(msense_remote *remote, const msense_model *model, msense_matrix clip,
                         msense_error *error) {
    msense_decision decision = {0};
    msense_status status = msense_remote_push(remote, clip, msense_decision_sink(&decision), error);
    if (status == MSENSE_OK)
        status = msense_remote_flush(remote, msense_decision_sink(&decision), error);
    const char *label = msense_model_label(model, 0, decision.best);
    if (status == MSENSE_OK)
        puts(decision.count > 0 && label ? label : "no decision");
    for (size_t i = 0; status == MSENSE_OK && i < msense_model_describe(model).stages; i++) {
        msense_stage_cost cost;
        status = msense_remote_cost(remote, i, &cost, error);
        if (status == MSENSE_OK)
            printf("%s %llu\n", msense_model_stage(model, i).kind, (unsigned long long)cost.ticks);
    }
    return status;
}

int main(int count, char **arguments) {
    static uint8_t bytes[16 << 20];
    static float samples[1 << 20];
    FILE *file = count > 2 ? fopen(arguments[1], "rb") : nullptr;
    if (!file) {
        fputs("usage: remote MODEL COMMAND... < float32 samples\n", stderr);
        return EXIT_FAILURE;
    }
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    const msense_allocator heap = msense_heap();
    msense_model *model = nullptr;
    msense_remote *remote = nullptr;
    msense_error error;
    int socket = -1;
    const pid_t worker = start(arguments + 2, &socket);
    msense_status status =
        worker > 0 ? msense_model_load(bytes, size, heap, &model, &error) : MSENSE_WORKER_FAILED;
    if (status == MSENSE_OK) {
        const msense_model_info info = msense_model_describe(model);
        const size_t row_size = info.width * sizeof(float);
        msense_stream_config config = msense_stream_defaults(info.rate);
        config.longest_clip = fread(samples, row_size, sizeof samples / row_size, stdin);
        const msense_link link = {read_worker, write_worker, &socket};
        status = msense_remote_open(link, model, &config, heap, &remote, &error);
        if (status == MSENSE_OK)
            status = run(remote, model, (msense_matrix){samples, config.longest_clip, info.width},
                         &error);
    }
    if (status != MSENSE_OK)
        fprintf(stderr, "remote: %s\n", worker > 0 ? error.message : "the worker did not start");
    if (worker > 0 && kill(worker, SIGKILL) == 0)
        waitpid(worker, nullptr, 0);
    heap.release(heap.user, remote);
    heap.release(heap.user, model);
    return status == MSENSE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
