// A program that has run a thread already, then loads a JVM and runs a class's main on its own main thread.
// usage: embed LIBJVM CLASS [OPTION...]
#include <dlfcn.h>
#include <jni.h>
#include <unistd.h>

#include <cstdlib>
#include <span>
#include <string>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  std::thread{[] {}}.join();
  // What Java 8's launcher does for -XX:NativeMemoryTracking.
  setenv(("NMT_LEVEL_" + std::to_string(getpid())).c_str(), "summary", 1);
  void* const library = argc >= 3 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) return 2;

  std::vector<JavaVMOption> options;
  for (char* option : std::span{argv + 3, argv + argc}) options.push_back({option, nullptr});
  JavaVMInitArgs arguments{JNI_VERSION_1_8, static_cast<jint>(options.size()), options.data(), JNI_FALSE};
  JavaVM* vm = nullptr;
  JNIEnv* env = nullptr;
  const auto create = reinterpret_cast<decltype(&JNI_CreateJavaVM)>(dlsym(library, "JNI_CreateJavaVM"));
  if (create(&vm, reinterpret_cast<void**>(&env), &arguments) != JNI_OK) return 3;

  jclass program = env->FindClass(argv[2]);
  env->CallStaticVoidMethod(program, env->GetStaticMethodID(program, "main", "([Ljava/lang/String;)V"), nullptr);
  return env->ExceptionCheck() == JNI_TRUE ? 4 : vm->DestroyJavaVM();
}
