// The native half of JniLeak.java.
#include <jni.h>

#include <cstdlib>

void* volatile g_last_session = nullptr;

extern "C" {

JNIEXPORT void Java_JniLeak_open(JNIEnv* /*env*/, jclass /*owner*/, jint bytes) { g_last_session = std::malloc(bytes); }

JNIEXPORT void Java_JniLeak_dispatch(JNIEnv* env, jclass owner) {
  env->CallStaticVoidMethod(owner, env->GetStaticMethodID(owner, "onEvent", "()V"));
}
}
