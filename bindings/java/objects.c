/* The library's results as Java objects. Only the platform's classes are named here, so an
 * obfuscator is free to rename msense's. */
#include "binding.h"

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
    const char *name = status == MSENSE_NO_MEMORY ? "java/lang/OutOfMemoryError"
                                                  : "java/lang/IllegalArgumentException";
    const jvalue message = {.l = new_string(java, error->message)};
    jobject thrown = message.l ? construct(java, name, "(Ljava/lang/String;)V", &message) : NULL;
    if (thrown)
        (*java)->Throw(java, thrown);
}

jobjectArray copy_rows(JNIEnv *java, const msense_rows *rows) {
    const size_t count = rows->count * rows->width;
    if (count == 0 && rows->windows == 0)
        return NULL;
    if (count > INT32_MAX || rows->windows > INT32_MAX) {
        throw_status(java, MSENSE_NO_MEMORY, &(msense_error){"the results overflow an array"});
        return NULL;
    }
    jfloatArray data = (*java)->NewFloatArray(java, (jsize)count);
    jintArray ends = data ? (*java)->NewIntArray(java, (jsize)rows->windows) : NULL;
    jclass object = ends ? (*java)->FindClass(java, "java/lang/Object") : NULL;
    jobjectArray pair = object ? (*java)->NewObjectArray(java, 2, object, data) : NULL;
    if (!pair)
        return NULL;
    (*java)->SetObjectArrayElement(java, pair, 1, ends);
    if (count > 0)
        (*java)->SetFloatArrayRegion(java, data, 0, (jsize)count, rows->data);
    for (size_t i = 0; i < rows->windows; i++)
        (*java)->SetIntArrayRegion(java, ends, (jsize)i, 1, &(jint){(jint)rows->ends[i]});
    return pair;
}
