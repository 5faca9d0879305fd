/* The hand-written half of the JNI library. Functions that return NULL may have thrown. */
#ifndef MSENSE_BINDINGS_JAVA_BINDING_H
#define MSENSE_BINDINGS_JAVA_BINDING_H

#include <jni.h>
#include <msense.h>

/* From UTF-8, which NewStringUTF does not take: it has its own code for emoji. */
jstring new_string(JNIEnv *java, const char *text);

void throw_status(JNIEnv *java, msense_status status, const msense_error *error);

/* {start, end} in seconds, or NaN where they are unknown. */
jdoubleArray new_times(JNIEnv *java, msense_span span);

/* For each output a java.util.List, or null if it is not wanted. */
typedef struct inboxes {
    JNIEnv *java;
    jobjectArray lists;
} inboxes;

/* A sink of `inboxes`. A result with rows adds a long[] {window} to its list, then a float[]. */
msense_status post_result(void *user, const msense_result *result, msense_error *error);

#endif
