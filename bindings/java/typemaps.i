/* How the library's arguments and results look from Java. What SWIG writes is private to the
 * package; the classes in msense/ are the interface. */
%{
#include "binding.h"
%}

%pragma(java) moduleclassmodifiers = "final class"
%pragma(java) jniclassclassmodifiers = "final class"
%pragma(java) jniclasscode = %{ static { System.loadLibrary("msense_jni"); } %}
%typemap(javaclassmodifiers) SWIGTYPE, SWIGTYPE * "final class"
%include <enumtypeunsafe.swg>
%typemap(javaclassmodifiers) enum SWIGTYPE "final class"

/* Java has no interpreter lock to release. */
#define %thread %feature("thread")
#define %nothread %feature("nothread")

/* Only what running a model takes. */
%feature("ignore");
%define WRAP(NAME)
%feature("ignore", "0") NAME;
%enddef
%define WRAP_CLASS(JAVA, NAME)
WRAP(NAME)
WRAP(NAME::~NAME)
%rename(JAVA) NAME;
%enddef

WRAP_CLASS(ModelHandle, msense_model)
WRAP_CLASS(ModelInfo, msense_model_info)
WRAP_CLASS(OutputInfo, msense_output_info)
WRAP_CLASS(StreamConfig, msense_stream_config)
WRAP(name) WRAP(width) WRAP(rate) WRAP(outputs) WRAP(labels) WRAP(meaning)
WRAP(window_length) WRAP(window_hop) WRAP(window_rate)
%rename(Meaning) msense_meaning;
WRAP(msense_meaning) WRAP(MSENSE_PROBABILITIES)
WRAP(msense_model_load) WRAP(msense_model_describe) WRAP(msense_model_output)
WRAP(msense_model_label) WRAP(msense_batch_config) WRAP(msense_stream_size) WRAP(msense_stream_open)
WRAP(msense_push_pcm) WRAP(msense_flush) WRAP(msense_best_class) WRAP(msense_row_span)

/* A failure throws. A success returns the call's one result, or nothing. */
%typemap(in, numinputs = 0, noblock = 1) msense_error *error {
    msense_error error;
    $1 = &error;
}
%typemap(out) msense_status {
    if ($1 != MSENSE_OK)
        throw_status(jenv, $1, &error);
}
%typemap(jni) msense_status "void"
%typemap(jtype) msense_status "void"
%typemap(jstype) msense_status "void"
%typemap(javaout) msense_status { $jnicall; }

%define RETURNS(FUNCTION, JNI, JTYPE, JSTYPE, FROM_JNI)
%typemap(jni) msense_status FUNCTION "JNI"
%typemap(jtype) msense_status FUNCTION "JTYPE"
%typemap(jstype) msense_status FUNCTION "JSTYPE"
%typemap(javaout) msense_status FUNCTION { return FROM_JNI; }
%enddef

%define RESULT(TYPE, NAME)
%typemap(in, numinputs = 0) TYPE *NAME (TYPE value = 0) "$1 = &value;"
%typemap(argout) TYPE *NAME "$result = (jlong)(uintptr_t)*$1;"
%enddef

RESULT(size_t, needed)
RESULT(msense_model *, model)
RESULT(msense_stream *, stream)
RETURNS(msense_stream_size, jlong, long, long, $jnicall)
RETURNS(msense_model_load, jlong, long, ModelHandle, new ModelHandle($jnicall, true))
RETURNS(msense_stream_open, jlong, long, StreamHandle, new StreamHandle($jnicall, false))

%typemap(in, numinputs = 0) msense_allocator "$1 = msense_heap();"
%typemap(in) size_t "$1 = (jlong)(size_t)$input == $input ? (size_t)$input : SIZE_MAX;"

%define AS_JAVA(PARAMETERS, JNI, JAVA)
%typemap(jni) PARAMETERS "JNI"
%typemap(jtype) PARAMETERS "JAVA"
%typemap(jstype) PARAMETERS "JAVA"
%typemap(javain) PARAMETERS "$javainput"
%enddef

/* In place of a sink, Java gives the lists that binding.h describes. */
AS_JAVA(msense_sink sink, jobjectArray, Object[])
%typemap(in) msense_sink sink (inboxes to) {
    to = (inboxes){jenv, $input};
    $1 = (msense_sink){post_result, &to};
}

AS_JAVA(msense_span, jdoubleArray, double[])
%typemap(out) msense_span "$result = new_times(jenv, $1);"
%typemap(javaout) msense_span { return $jnicall; }
%apply long long { uint64_t }; /* and not BigInteger */

/* The caller keeps each length within its array. */
%define ARRAY(POINTER, NAME, TYPE)
AS_JAVA(POINTER, j##TYPE##Array, TYPE[])
%typemap(in) POINTER {
    $1 = (*jenv)->Get##NAME##ArrayElements(jenv, $input, NULL);
    if (!$1)
        return $null;
}
%typemap(freearg) POINTER { (*jenv)->Release##NAME##ArrayElements(jenv, $input, $1, JNI_ABORT); }
%enddef

ARRAY(const void *bytes, Byte, byte)
ARRAY(const int16_t *pcm, Short, short)
ARRAY(const float *, Float, float)

%typemap(out) const char * "$result = $1 ? new_string(jenv, $1) : NULL;"
%immutable;
%feature("immutable", "0") msense_stream_config::rate;

/* A block from the heap, which goes when the object that stands for it does. */
%{
typedef char block;
%}
WRAP_CLASS(Block, block)
WRAP(block::block)
typedef struct {} block;
%extend block {
    block(size_t size) { return malloc(size); }
    ~block() { free($self); }
}
%typemap(jstype) void *workspace "Block"
%typemap(javain) void *workspace "Block.getCPtr($javainput)"

/* SWIG passes an object along with its pointer, which keeps both of these for the call. */
%typemap(javacode) struct msense_stream %{
  ModelHandle model;
  Block workspace;
%}
WRAP_CLASS(StreamHandle, msense_stream)
%nodefaultctor msense_stream;
%nodefaultdtor msense_stream;
typedef struct msense_stream {} msense_stream;

WRAP(push_floats)
%inline %{
static msense_status push_floats(msense_stream *stream, const float *samples, size_t rows,
                                 size_t width, msense_sink sink, msense_error *error) {
    return msense_push(stream, (msense_matrix){samples, rows, width}, sink, error);
}
%}
