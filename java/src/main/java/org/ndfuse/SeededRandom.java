package org.ndfuse;

import java.util.concurrent.ThreadLocalRandom;

/** The generator behind {@link Nd#rand} and {@link Nd#randn}, which all threads share. */
public final class SeededRandom {
  private Rng.Generator generator;

  SeededRandom() {}

  /** Starts again from {@code seed}. Until this is called, each run has a seed of its own. */
  public synchronized void setSeed(long seed) {
    generator = new Rng.Generator(seed);
  }

  /** Returns the seed that is in use. */
  public long getSeed() {
    return generator().seed();
  }

  /** Returns the generator itself, which has more distributions. */
  public synchronized Rng.Generator generator() {
    if (generator == null) {
      setSeed(ThreadLocalRandom.current().nextLong());
    }
    return generator;
  }

  /** Draws uniformly from 0 up to but not including 1. */
  public double nextDouble() {
    return generator().random().item().doubleValue();
  }

  /** Draws from the standard normal distribution. */
  public double nextGaussian() {
    return generator().standardNormal().item().doubleValue();
  }

  /** Draws an integer from 0 up to but not including {@code bound}. */
  public int nextInt(int bound) {
    return generator().integers(0, bound).item().intValue();
  }
}
