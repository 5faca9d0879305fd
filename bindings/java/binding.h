/* The hand-written half of the JNI library. Functions that return NULL may have thrown. */
#ifndef MSENSE_BINDINGS_JAVA_BINDING_H
#define MSENSE_BINDINGS_JAVA_BINDING_H

#include <jni.h>
#include <msense.h>

/* From UTF-8, which NewStringUTF does not take: it has its own code for emoji. */
jstring new_string(JNIEnv *java, const char *text);

void throw_status(JNIEnv *java, msense_status status, const msense_error *error);

/* {float[] rows, int[] ends}, or NULL if there is nothing in either. */
jobjectArray copy_rows(JNIEnv *java, const msense_rows *rows);

#endif
