/* The library's results as Java objects. Only the platform's classes are named here, so an
 * obfuscator is free to rename msense's. */
#include "binding.h"

#include <math.h>
#include <string.h>

static jobject construct(JNIEnv *java, const char *name, const char *signature,
                         const jvalue *arguments) {
    jclass type = (*java)->FindClass(java, name);
    jmethodID constructor = type ? (*java)->GetMethodID(java, type, "<init>", signature) : NULL;
    return constructor ? (*java)->NewObjectA(java, type, constructor, arguments) : NULL;
}

jstring new_string(JNIEnv *java, const char *text) {
    const jsize size = (jsize)strlen(text);
    jbyteArray bytes = (*java)->NewByteArray(java, size);
    jstring charset = bytes ? (*java)->NewStringUTF(java, "UTF-8") : NULL;
    if (!charset)
        return NULL;
    (*java)->SetByteArrayRegion(java, bytes, 0, size, (const jbyte *)text);
    const jvalue arguments[] = {{.l = bytes}, {.l = charset}};
    return construct(java, "java/lang/String", "([BLjava/lang/String;)V", arguments);
}

void throw_status(JNIEnv *java, msense_status status, const msense_error *error) {
    if ((*java)->ExceptionCheck(java)) /* from a sink */
        return;
    const char *name = status == MSENSE_NO_MEMORY ? "java/lang/OutOfMemoryError"
                                                  : "java/lang/IllegalArgumentException";
    const jvalue message = {.l = new_string(java, error->message)};
    jobject thrown = message.l ? construct(java, name, "(Ljava/lang/String;)V", &message) : NULL;
    if (thrown)
        (*java)->Throw(java, thrown);
}

jdoubleArray new_times(JNIEnv *java, msense_span span) {
    const double rate = span.rate > 0 ? span.rate : NAN;
    const jdouble seconds[] = {(double)span.start / rate, (double)span.end / rate};
    jdoubleArray times = (*java)->NewDoubleArray(java, 2);
    if (times)
        (*java)->SetDoubleArrayRegion(java, times, 0, 2, seconds);
    return times;
}

static bool append(JNIEnv *java, jobject list, jmethodID add, jobject element) {
    (*java)->CallBooleanMethod(java, list, add, element);
    return !(*java)->ExceptionCheck(java);
}

static bool post(JNIEnv *java, jobject list, const msense_result *result) {
    const jsize count = (jsize)(result->rows.rows * result->rows.width);
    jclass type = (*java)->GetObjectClass(java, list);
    jmethodID add = (*java)->GetMethodID(java, type, "add", "(Ljava/lang/Object;)Z");
    jlongArray window = add ? (*java)->NewLongArray(java, 1) : NULL;
    jfloatArray rows = window ? (*java)->NewFloatArray(java, count) : NULL;
    if (!rows)
        return false;
    (*java)->SetLongArrayRegion(java, window, 0, 1, &(jlong){(jlong)result->window});
    (*java)->SetFloatArrayRegion(java, rows, 0, count, result->rows.data);
    return append(java, list, add, window) && append(java, list, add, rows);
}

msense_status post_result(void *user, const msense_result *result, msense_error *error) {
    (void)error; /* Java's own exception says what failed */
    const inboxes *to = user;
    JNIEnv *java = to->java;
    if (result->rows.rows == 0)
        return MSENSE_OK;
    if (result->rows.rows * result->rows.width > INT32_MAX) {
        throw_status(java, MSENSE_NO_MEMORY, &(msense_error){"the results overflow an array"});
        return MSENSE_NO_MEMORY;
    }
    /* One push can give any number of results, whose references must not pile up. */
    enum { REFERENCES = 4 };
    if ((*java)->PushLocalFrame(java, REFERENCES) != 0)
        return MSENSE_NO_MEMORY;
    jobject list = (*java)->GetObjectArrayElement(java, to->lists, (jsize)result->output);
    const bool posted = !list || post(java, list, result);
    (*java)->PopLocalFrame(java, NULL);
    return posted ? MSENSE_OK : MSENSE_NO_MEMORY;
}
