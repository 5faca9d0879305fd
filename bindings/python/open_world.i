/* How the arguments and results of open-world sensing look from Python. */
RESULT(msense_learner *, learner, SWIG_NewPointerObj(*$1, $*1_descriptor, 0))
RESULT(size_t, levels, PyLong_FromSize_t(*$1))
RESULT(uint32_t, period, PyLong_FromUnsignedLong(*$1))
RESULT(float, threshold, PyFloat_FromDouble(*$1))
RESULT(double, score, PyFloat_FromDouble(*$1))
RESULT(msense_weibull, weibull, Py_BuildValue("ff", $1->shape, $1->scale))
RESULT(msense_bcubed, bcubed, Py_BuildValue("ddd", $1->precision, $1->recall, $1->f_score))
RESULT(msense_vector_info, vector,
       Py_BuildValue("nnff", $1->label, $1->support, $1->weibull.shape, $1->weibull.scale))
RESULT(msense_replay, replay,
       Py_BuildValue("KKKnn", $1->transmissions, $1->lateness, $1->worst, $1->late, $1->unseen))

ARRAY(const float *values, value_count, NPY_FLOAT32, 1)
ARRAY(int32_t *numbers, number_count, NPY_INT32, 1)
ARRAY(msense_verdict *verdicts, verdict_count, NPY_INT32, 2)
ARRAY(const msense_outcome *outcomes, outcome_count, NPY_INT32, 2)
ARRAY(const uint32_t *wearers, wearer_count, NPY_UINT32, 1)
ARRAY(const uint32_t *durations, duration_count, NPY_UINT32, 1)
ARRAY(const uint32_t *periods, period_count, NPY_UINT32, 1)
ARRAY(const msense_activity *trace, activity_count, NPY_UINT32, 3)

/* Python always gives the wearers, and saves whole files. */
%ignore msense_learner_observe;
%ignore msense_learner_write;
%ignore msense_newer_state;
%rename("$ignore", regextarget = 1, %$isclass) "^msense_(activity|bcubed|outcome|replay|vector_info|verdict|weibull)$";

%thread msense_learner_teach;
%thread msense_learner_observe_pooled;
%thread msense_learner_discover;
%thread msense_finch;
%thread msense_find_clusters;
%thread msense_herd;
%thread msense_train_openmax;
%thread msense_train_whitening;
