/* The messages between a caller and a worker, as docs/targets.md specifies them. Each is a type and
 * a size, then that many bytes. All numbers are little-endian, and no struct here has padding. */
#ifndef MSENSE_REMOTE_PROTOCOL_H
#define MSENSE_REMOTE_PROTOCOL_H

#include "base/error.h"
#include "msense/remote.h"

/* The low byte is the protocol's version; the rest tells a message from stray text. */
#define MSENSE_MESSAGE(letter) (0x6d730001U | (uint32_t)(letter) << 8)

/* Requests. A worker reads one whole, sends any number of ROWS, and ends with DONE or FAILED. */
#define MSENSE_OPEN MSENSE_MESSAGE('O')  /* msense_open_request, then the model */
#define MSENSE_PUSH MSENSE_MESSAGE('P')  /* up to step_rows rows */
#define MSENSE_FLUSH MSENSE_MESSAGE('F') /* nothing */
#define MSENSE_COST MSENSE_MESSAGE('C')  /* the number of a stage */
#define MSENSE_STACK MSENSE_MESSAGE('S') /* nothing */

/* Replies. */
#define MSENSE_ROWS MSENSE_MESSAGE('R')   /* msense_rows_reply, then rows */
#define MSENSE_DONE MSENSE_MESSAGE('D')   /* msense_done_reply */
#define MSENSE_FAILED MSENSE_MESSAGE('X') /* msense_failed_reply */

typedef struct msense_header {
    uint32_t type;
    uint32_t size;
} msense_header;

typedef struct msense_open_request {
    float rate;
    uint32_t longest_clip;
    uint32_t step_rows;
    uint32_t simd;
} msense_open_request;

typedef struct msense_rows_reply {
    uint64_t window;
    uint32_t output;
    uint32_t last;
} msense_rows_reply;

/* After OPEN, the working bytes and the msense_tick. After COST, the rows and the ticks. After
 * STACK, its bytes. */
typedef struct msense_done_reply {
    uint64_t numbers[2];
} msense_done_reply;

typedef struct msense_failed_reply {
    uint32_t status;
    msense_error error;
} msense_failed_reply;

/* Sends a message whose bytes come in two parts, either of which may be empty. */
static inline bool msense_send(msense_link link, uint32_t type, const void *head, size_t head_size,
                               const void *body, size_t body_size) {
    const msense_header header = {type, (uint32_t)(head_size + body_size)};
    return link.write(link.user, &header, sizeof header) &&
           (head_size == 0 || link.write(link.user, head, head_size)) &&
           (body_size == 0 || link.write(link.user, body, body_size));
}

static inline msense_status msense_check_step(size_t rows, size_t width, msense_error *error) {
    MSENSE_REQUIRE(rows <= INT32_MAX / sizeof(float) / width,
                   "step_rows: a step must be smaller than 2 GiB");
    return MSENSE_OK;
}

static inline msense_status msense_link_broke(msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_WORKER_FAILED, "the link to the worker broke");
}

#endif
