#include "models.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <thread>

namespace {

msense_link link_over(int *socket) {
    return {[](void *user, void *data, size_t size) {
                return recv(*static_cast<int *>(user), data, size, MSG_WAITALL) ==
                       static_cast<ssize_t>(size);
            },
            [](void *user, const void *data, size_t size) {
                return send(*static_cast<int *>(user), data, size, MSG_NOSIGNAL) ==
                       static_cast<ssize_t>(size);
            },
            socket};
}

// A worker on a thread of its own, at the other end of a socket pair.
struct Worker {
    int sockets[2] = {};
    std::vector<uint8_t> memory;
    std::thread thread;

    explicit Worker(size_t memory_size) : memory(memory_size) {
        socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
        thread = std::thread([this] {
            const msense_worker_config config = {msense_all_stages, memory.data(),    memory.size(),
                                                 nullptr,           MSENSE_TICK_NONE, nullptr};
            EXPECT_EQ(msense_serve(link_over(&sockets[1]), &config), MSENSE_OK);
        });
    }
    ~Worker() {
        close(sockets[0]);
        thread.join();
        close(sockets[1]);
    }
};

using Remote = std::shared_ptr<msense_remote>;

msense_status open_remote(msense_link link, const Model &model, Remote &remote,
                          size_t step_rows = 0) {
    msense_stream_config config = msense_stream_defaults(msense_model_describe(model.get()).rate);
    config.longest_clip = 2000;
    config.step_rows = step_rows > 0 ? step_rows : config.step_rows;
    msense_remote *opened = nullptr;
    const msense_status status =
        msense_remote_open(link, model.get(), &config, msense_heap(), &opened, &error);
    remote = Remote(opened, release);
    return status;
}

} // namespace

TEST(Remote, GivesWhatALocalStreamGives) {
    Worker worker(1 << 22);
    for (const auto &[name, model, exact] : specimens()) {
        Remote remote;
        ASSERT_OK(open_remote(link_over(worker.sockets), model, remote));
        const Floats input = input_for(model, 2000);
        Rows rows;
        msense_stage_cost cost;
        ASSERT_OK(msense_remote_push(remote.get(), matrix(input, input.size() / 2000), rows.sink(),
                                     &error));
        ASSERT_OK(msense_remote_flush(remote.get(), rows.sink(), &error));
        ASSERT_OK(msense_remote_cost(remote.get(), 0, &cost, &error));
        EXPECT_TRUE(same_bits(rows.values(), run(model, input))) << name;
        EXPECT_EQ(cost.rows, 2000U);
    }
}

TEST(Remote, WorksThroughALongPush) {
    Worker worker(1 << 26);
    for (const auto &[name, model, exact] : specimens()) {
        Remote remote;
        ASSERT_OK(open_remote(link_over(worker.sockets), model, remote, 2000));
        const Floats input = input_for(model, 2000);
        const msense_matrix clip = matrix(input, input.size() / 2000);
        Rows rows;
        for (const msense_sink sink : {msense_sink{}, rows.sink()}) { // the first drops them
            ASSERT_OK(msense_remote_push(remote.get(), clip, sink, &error));
            ASSERT_OK(msense_remote_flush(remote.get(), sink, &error));
        }
        EXPECT_TRUE(same_bits(rows.values(), run(model, input))) << name;
    }
}

TEST(Remote, RefusesAModelThatDoesNotFitAndStaysUsable) {
    Worker worker(3000);
    Remote remote;
    EXPECT_FAILS(open_remote(link_over(worker.sockets), build(1, 8000, add_plp), remote),
                 MSENSE_NO_MEMORY, "has 3000 bytes");
    EXPECT_OK(open_remote(link_over(worker.sockets), build(1, 0, [](auto *) {}), remote));
}

TEST(Remote, FailsOnRubbish) {
    const msense_link link = {
        [](void *, void *data, size_t size) { return std::memset(data, 'x', size) != nullptr; },
        [](void *, const void *, size_t) { return true; }, nullptr};
    Remote remote;
    EXPECT_FAILS(open_remote(link, build(1, 8000, add_plp), remote), MSENSE_WORKER_FAILED,
                 "protocol");
}
