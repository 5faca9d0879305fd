/* The library's parallel-for, on threads that last for one call, so that forking stays safe. */
#include "binding.h"

enum { MOST_HELPERS = 255, POLL_NANOSECONDS = 20000000 };

typedef struct team {
    msense_task task;
    void *job;
    size_t count;
    atomic_size_t next_task;
    atomic_size_t next_thread;
    size_t finished; /* helpers */
    pthread_mutex_t lock;
    pthread_cond_t one_finished;
} team;

static void take_tasks(team *all) {
    const size_t thread = all->next_thread++;
    for (size_t index = all->next_task++; index < all->count; index = all->next_task++)
        all->task(all->job, index, thread);
}

static void *help(void *user) {
    team *all = user;
    take_tasks(all);
    pthread_mutex_lock(&all->lock);
    all->finished++;
    pthread_cond_signal(&all->one_finished);
    pthread_mutex_unlock(&all->lock);
    return nullptr;
}

/* Only this thread can see Ctrl-C, so it keeps reporting while the helpers finish. */
static void wait_for(team *all, size_t helpers, const msense_context *context) {
    pthread_mutex_lock(&all->lock);
    while (all->finished < helpers) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % 1000000000;
        pthread_cond_timedwait(&all->one_finished, &all->lock, &until);
        context->progress(context->user, 0);
    }
    pthread_mutex_unlock(&all->lock);
}

void run_in_threads(void *context, size_t count, msense_task task, void *job) {
    const msense_context *own = &((python_context *)context)->context;
    team all = {.task = task,
                .job = job,
                .count = count,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .one_finished = PTHREAD_COND_INITIALIZER};
    pthread_t helpers[MOST_HELPERS];
    size_t started = 0;
    while (started < MOST_HELPERS && started + 1 < own->threads && started + 1 < count &&
           pthread_create(&helpers[started], nullptr, help, &all) == 0)
        started++;
    take_tasks(&all);
    wait_for(&all, started, own);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], nullptr);
    pthread_cond_destroy(&all.one_finished);
    pthread_mutex_destroy(&all.lock);
}
