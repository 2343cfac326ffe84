package org.ndfuse;

/** A test of each element of an array. {@link Conditions} makes the usual ones. */
@FunctionalInterface
public interface Condition {
  /** Returns the bools that tell which elements of {@code x} pass. */
  NDArray test(NDArray x);
}
