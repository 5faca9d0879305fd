/* msense: features, classifiers and their training for mobile sensing.
 *
 * A model is a list of stages that leads from raw samples to a label, kept as bytes that are read
 * in place. To classify a recording without a heap:
 *
 *     const msense_model *model;
 *     msense_model_open(bytes, size, msense_all_stages, memory, sizeof memory, &model, &error);
 *
 *     msense_stream *stream;
 *     msense_stream_config config = msense_stream_defaults(8000);
 *     msense_stream_open(model, &config, workspace, sizeof workspace, &stream, &error);
 *
 *     msense_decision decision = {0};
 *     msense_push_pcm(stream, pcm, count, msense_decision_sink(&decision), &error);
 *     msense_flush(stream, msense_decision_sink(&decision), &error);
 *     if (decision.count > 0)
 *         puts(msense_model_label(model, 0, decision.best));
 *
 * To make a model, add stages to a builder (builder.h) by hand or by training (train.h).
 *
 * Calls that can fail return a status and describe the failure in `error`, which may be NULL.
 * Signals are float32 with one row per sample and one column per channel; audio is in [-1, 1].
 */
#ifndef MSENSE_H
#define MSENSE_H

#include "msense/artefacts.h"
#include "msense/audio.h"
#include "msense/augment.h"
#include "msense/base.h"
#include "msense/batch.h"
#include "msense/builder.h"
#include "msense/classifiers.h"
#include "msense/clusters.h"
#include "msense/compress.h"
#include "msense/container.h"
#include "msense/context.h"
#include "msense/cost.h"
#include "msense/features.h"
#include "msense/fft.h"
#include "msense/filters.h"
#include "msense/form.h"
#include "msense/layers.h"
#include "msense/learner.h"
#include "msense/model.h"
#include "msense/offload.h"
#include "msense/open_set.h"
#include "msense/opencl.h"
#include "msense/plan.h"
#include "msense/remote.h"
#include "msense/routing.h"
#include "msense/sensor_period.h"
#include "msense/signal.h"
#include "msense/spectra.h"
#include "msense/speech.h"
#include "msense/stream.h"
#include "msense/train.h"

#endif
