package org.ndfuse;

/** A function of the application's, as the native library calls it. */
abstract class Callback {
  /** Takes the arguments from {@code call}, and puts the result into it. */
  abstract void answer(Call call);

  final Call invoke(long[] arguments) {
    Call call = new Call(arguments);
    answer(call);
    return call;
  }
}
