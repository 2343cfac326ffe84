package org.ndfuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;

/**
 * A part of a thread's work, for a {@code try} with resources: see {@link Nd#scope}, {@link
 * Nd#enter}, {@link Nd#deferred} and {@link Nd#profileScope}. It belongs to the thread that opened
 * it, which may be a virtual one.
 */
public final class Scope implements AutoCloseable {
  // The kinds, as in entry.cpp.
  static final int CONTEXT = 0;
  static final int DEFERRED = 1;
  static final int PROFILE = 2;

  private static final ThreadLocal<Scope> INNERMOST = new ThreadLocal<>();

  /** It spares a program with no scopes the look-up. A thread sees its own write. */
  private static boolean anyWasOpened;

  private final Scope outer = innermost();

  /** The native scope that calls run in, which may be an outer one's, or 0. */
  private long id = outer == null ? 0 : outer.id;

  /** The scope that closes new arrays, which may be this or an outer one, or null. */
  private Scope closer = outer == null ? null : outer.closer;

  private final List<NDArray> arrays = new ArrayList<>();
  private boolean isNative;
  private boolean isClosed;

  private Scope() {}

  private static Scope innermost() {
    return anyWasOpened ? INNERMOST.get() : null;
  }

  private Scope opened() {
    anyWasOpened = true;
    INNERMOST.set(this);
    return this;
  }

  static Scope ofArrays(boolean closesThem) {
    Scope scope = new Scope();
    scope.closer = closesThem ? scope : null;
    return scope.opened();
  }

  static Scope ofEngine(int kind, Context context, String name) {
    Scope scope = new Scope();
    long given = context == null ? 0 : context.id;
    scope.id = Native.openScope(kind, given, name.getBytes(UTF_8), scope.id);
    Reference.reachabilityFence(context);
    scope.isNative = true;
    return scope.opened();
  }

  /** The native scope of this thread's calls. */
  static long id() {
    Scope scope = innermost();
    return scope == null ? 0 : scope.id;
  }

  static void adopt(NDArray x) {
    giveTo(innermost(), x);
  }

  private static void giveTo(Scope scope, NDArray x) {
    x.closer = scope == null ? null : scope.closer;
    if (x.closer != null) {
      x.closer.arrays.add(x);
    }
  }

  /** Has {@code x} outlast this scope, as if it had been made just outside it, and returns it. */
  public NDArray keep(NDArray x) {
    if (x.closer == this) {
      giveTo(outer, x);
    }
    return x;
  }

  /**
   * Ends the scope. Throws {@link IllegalStateException} unless it is this thread's innermost.
   * Closing it again does nothing.
   */
  @Override
  public void close() {
    if (isClosed) {
      return;
    }
    if (innermost() != this) {
      throw new IllegalStateException("a scope is closed by its own thread, after those inside it");
    }
    isClosed = true;
    INNERMOST.set(outer);
    for (NDArray x : arrays) {
      if (x.closer == this) {
        x.close();
      }
    }
    arrays.clear();
    if (isNative) {
      Native.closeScope(id, id());
    }
  }
}
