/* The public header, for any language that SWIG knows. That language's typemaps.i says how
 * statuses, arrays, contexts, sinks and links cross over. */
%module native

%{
#include <msense.h>
%}

%include <stdint.i>
%include "typemaps.i"
%include "planning_typemaps.i"
%include "open_world.i"

%rename("%(regex:/^(msense_|MSENSE_)?(.*)/\\2/)s") "";

/* Bindings use the heap, all kinds of stage, and sinks of their own. */
%rename("$ignore", regextarget = 1) "^msense_(arena|allocator|context|decision|rows|worker)";
%rename("$ignore", regextarget = 1, %$isvariable) "^msense_.*_stages?$";
%ignore msense_heap;
%ignore msense_serve;
%ignore msense_model_open;
%ignore msense_model_size;
%ignore msense_builder_release;

/* What the library allocates goes when the object that stands for it does. */
%nodefaultctor msense_builder;
%nodefaultctor msense_model;
%nodefaultctor msense_remote;
struct msense_builder {};
struct msense_model {};
struct msense_remote {};
%extend msense_builder {
    ~msense_builder() { msense_builder_release($self); }
}
%extend msense_model {
    ~msense_model() { msense_heap().release(NULL, $self); }
}
%extend msense_remote {
    ~msense_remote() { msense_heap().release(NULL, $self); }
}

/* Other threads run during the calls that can take long. */
%nothread;
%thread msense_run;
%thread msense_push;
%thread msense_flush;
%thread msense_push_clips;
%thread msense_rfft;
%thread msense_irfft;
%thread msense_add_resample;
%thread msense_select_features;
%thread msense_train_scale;
%thread msense_train_dnn;
%thread msense_train_network;
%thread msense_train_gmm;
%thread msense_train_background;
%thread msense_enrol;
%thread msense_train_svm;
%thread msense_train_forest;
%thread msense_compress_weights;
%thread msense_prune_units;
%thread msense_factorize;
%thread msense_stack_filters;
%thread msense_quantize;
%thread msense_prune_forests;
%thread msense_reduce_svms;
%thread msense_reduce_gmms;

%include "msense/base.h"
%include "msense/context.h"
%include "msense/model.h"
%include "msense/stream.h"
%include "msense/builder.h"
%include "msense/batch.h"
%include "msense/fft.h"
%include "msense/signal.h"
%include "msense/filters.h"
%include "msense/spectra.h"
%include "msense/features.h"
%include "msense/audio.h"
%include "msense/layers.h"
%include "msense/classifiers.h"
%include "msense/routing.h"
%include "msense/artefacts.h"
%include "msense/augment.h"
%include "msense/train.h"
%include "msense/speech.h"
%include "msense/form.h"
%include "msense/compress.h"
%include "msense/container.h"
%include "msense/open_set.h"
%include "msense/clusters.h"
%include "msense/learner.h"
%include "msense/sensor_period.h"
%include "msense/remote.h"
%include "planning.i"
