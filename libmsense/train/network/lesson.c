/* What a batch is to learn: its rows, changed as the config asks, and the outputs wanted. */
#include "model/model.h"
#include "model/pooled.h"
#include "msense/batch.h"
#include "train/network/network.h"

msense_status msense_open_teacher(msense_network *network, msense_error *error) {
    const msense_model *teacher = network->config->teacher;
    msense_training *training = network->training;
    const size_t outputs = network->layers[network->loss_layer].stage->out.width;
    MSENSE_REQUIRE(msense_model_describe(teacher).rowwise &&
                       teacher->input.width == training->rows.width &&
                       msense_model_output(teacher, 0).width == outputs,
                   "teacher: it must turn each row of %zu into one of %zu, as the network does",
                   training->rows.width, outputs);
    msense_stream_config config = msense_batch_config(teacher, 1, network->batch_size, 0);
    config.simd = training->kernels->simd;
    return msense_open_pooled(teacher, &config, &training->pool, &network->teacher, error);
}

static msense_status note_answers(void *user, const msense_result *result, msense_error *error) {
    (void)error;
    float **next = (float **)user;
    if (result->output == 0) {
        msense_copy(*next, result->rows.data, result->rows.rows * result->rows.width);
        *next += result->rows.rows * result->rows.width;
    }
    return MSENSE_OK;
}

/* Turns the scores, or probabilities, that are wanted into probabilities at a temperature. */
static void soften(const msense_network *network, msense_matrix rows, bool probabilities,
                   float temperature) {
    const msense_kernels *kernels = network->training->kernels;
    const float coolness = 1 / temperature;
    float *out = network->wanted;
    if (probabilities)
        kernels->logarithm(rows.data, rows.rows * rows.width, 1e-37F, coolness, out);
    for (size_t i = 0; !probabilities && i < rows.rows * rows.width; i++)
        out[i] = rows.data[i] * coolness;
    kernels->softmax((msense_matrix){out, rows.rows, rows.width}, out, NULL);
}

static msense_status ask_teacher(const msense_network *network, msense_matrix wanted,
                                 msense_error *error) {
    const msense_matrix rows = {network->inputs, wanted.rows, network->training->rows.width};
    float *next = network->wanted;
    MSENSE_TRY(msense_push_clips(network->teacher, &rows, 1,
                                 (msense_sink){note_answers, (void *)&next}, error));
    /* Where there are targets too, the blend of the two is softened instead. */
    if (network->classifies)
        soften(network, wanted,
               msense_model_output(network->config->teacher, 0).meaning == MSENSE_PROBABILITIES,
               network->training->targets.data ? 1 : network->config->temperature);
    return MSENSE_OK;
}

/* Adds a share of what the examples say about one of their rows. */
static void add_answer(const msense_training *training, uint32_t row, float share, float *wanted) {
    const msense_matrix targets = training->targets;
    if (training->labels)
        wanted[training->labels[row]] += share;
    for (size_t i = 0; targets.data && i < targets.width; i++)
        wanted[i] += share * targets.data[row * targets.width + i];
}

static void jitter(float *restrict row, const float *restrict other, size_t width, float share,
                   uint32_t key) {
    for (uint32_t k = 0; k < width; k++) {
        const uint32_t hash = (key + k) * 0x9e3779b9U;
        const float signed_share = (hash ^ hash >> 16) * 0x85ebca6bU >> 31 ? share : -share;
        row[k] += signed_share * (other[k] - row[k]);
    }
}

/* Row i of the batch is that row, with a share of another. */
static void take_row(const msense_network *network, size_t i, uint32_t index,
                     msense_random *noise) {
    const msense_fit_config *config = network->config;
    const msense_matrix all = network->training->rows;
    const float *row = all.data + index * all.width;
    float *to = network->inputs + i * all.width;
    if (noise && config->channels > 0)
        msense_augment(&config->augment,
                       (msense_matrix){row, all.width / config->channels, config->channels},
                       msense_random_next(noise), to, all.width, NULL);
    else
        msense_copy(to, row, all.width);

    msense_mixing *mixing = &network->mixings[i];
    *mixing = (msense_mixing){index, 0};
    if (noise && config->mixup > 0) {
        mixing->other = (uint32_t)msense_random_below(noise, all.rows);
        const float share = mixing->share = msense_random_unit(noise) * config->mixup;
        const float *other = all.data + mixing->other * all.width;
        for (size_t k = 0; k < all.width; k++)
            to[k] += share * (other[k] - to[k]);
    }
    if (noise && config->jitter > 0)
        jitter(to, all.data + msense_random_below(noise, all.rows) * all.width, all.width,
               config->jitter * msense_random_unit(noise), (uint32_t)msense_random_next(noise));
}

void msense_take_rows(const msense_network *network, const uint32_t *rows, size_t count,
                      msense_random *noise) {
    for (size_t i = 0; i < count; i++)
        take_row(network, i, rows[i], noise);
}

msense_status msense_find_wanted(const msense_network *network, const uint32_t *rows, size_t count,
                                 msense_error *error) {
    const msense_training *training = network->training;
    const size_t width = network->layers[network->loss_layer].stage->out.width;
    const msense_matrix wanted = {network->wanted, count, width};
    const bool has_answers = training->labels || training->targets.data;
    const float imitation = !network->teacher ? 0 : has_answers ? network->config->imitation : 1;
    if (network->teacher)
        MSENSE_TRY(ask_teacher(network, wanted, error));
    for (size_t i = 0; i < count * width; i++)
        network->wanted[i] = network->teacher ? network->wanted[i] * imitation : 0;
    for (size_t i = 0; i < count; i++) {
        const msense_mixing mixing = network->mixings[i];
        add_answer(training, rows[i], (1 - imitation) * (1 - mixing.share),
                   network->wanted + i * width);
        add_answer(training, mixing.other, (1 - imitation) * mixing.share,
                   network->wanted + i * width);
    }
    if (network->classifies && training->targets.data)
        soften(network, wanted, true, network->config->temperature);
    return MSENSE_OK;
}
