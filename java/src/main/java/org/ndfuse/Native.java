package org.ndfuse;

import java.nio.ByteBuffer;

/** The native methods. An array or object is named by its id, and a scope by {@link Scope#id}. */
final class Native {
  static {
    Libraries.load();
    Functions.env().setLogSink(new SystemLog());
  }

  private Native() {}

  static native long[] call(
      int function, long[] words, int size, Object[] objects, boolean hasCallbacks, long scope);

  static native long binary(int op, long self, long other, long bits, int flags, long scope);

  static native void overwrite(long self, long value, long scope);

  static native long[] describe(long id);

  static native double getReal(long id, int rank, long i, long j, long scope);

  static native void setReal(long id, int rank, long i, long j, double value, long scope);

  static native long copyIn(Object[] pieces, int item, int dtype, long[] shape, long scope);

  static native void copyOut(long id, Object[] pieces, int item, int dtype, long scope);

  static native long wrap(ByteBuffer buffer, boolean readOnly, int dtype, long[] shape, long scope);

  static native ByteBuffer lend(long id, long[] loan, long scope);

  static native long[] openWindow(long id, int bytes, ByteBuffer[] buffers, long scope);

  static native long openScope(int kind, long context, byte[] name, long outer);

  static native void closeScope(long id, long outer);

  static native void free(long id);

  static native void freeAll(long[] ids, int count);

  static native long bytesInUse();

  static native void forceCollection();

  // The library calls these two.

  static Throwable error(long[] words) {
    return Wire.takeError(new Call(words));
  }

  static void collect() {
    Collector.collect();
  }

  /** The engine traces only if asked to, so its traces are at a level that is shown. */
  private static final class SystemLog implements LogSink {
    @Override
    public void apply(LogLevel level, String message) {
      boolean isError = level == LogLevel.ERROR;
      System.getLogger("org.ndfuse")
          .log(isError ? System.Logger.Level.ERROR : System.Logger.Level.INFO, message);
    }
  }
}
