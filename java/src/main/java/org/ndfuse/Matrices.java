package org.ndfuse;

/** The part of {@link NDArray} that treats it as a matrix. */
abstract class Matrices extends Arithmetic {
  Matrices(long id) {
    super(id);
  }

  private NDArray asRow(NDArray vector) {
    return vector.reshape(columns());
  }

  private NDArray asColumn(NDArray vector) {
    return vector.reshape(rows(), 1);
  }

  /**
   * Returns the matrix product. A vector counts as a row on the left, and a column on the right.
   * As in ND4J, a product of one element is a 1 by 1 matrix.
   */
  public NDArray mmul(NDArray other) {
    NDArray product = Functions.matmul(self(), other);
    return product.rank() < 2 && product.length() == 1 ? product.reshape(1, 1) : product;
  }

  /** Returns each row plus {@code vector}. */
  public NDArray addRowVector(NDArray vector) {
    return add(asRow(vector));
  }

  /** As {@link #addRowVector}, in place. */
  public NDArray addiRowVector(NDArray vector) {
    return addi(asRow(vector));
  }

  /** Returns each column plus {@code vector}. */
  public NDArray addColumnVector(NDArray vector) {
    return add(asColumn(vector));
  }

  /** As {@link #addColumnVector}, in place. */
  public NDArray addiColumnVector(NDArray vector) {
    return addi(asColumn(vector));
  }

  /** Returns each row minus {@code vector}. */
  public NDArray subRowVector(NDArray vector) {
    return sub(asRow(vector));
  }

  /** As {@link #subRowVector}, in place. */
  public NDArray subiRowVector(NDArray vector) {
    return subi(asRow(vector));
  }

  /** Returns each column minus {@code vector}. */
  public NDArray subColumnVector(NDArray vector) {
    return sub(asColumn(vector));
  }

  /** As {@link #subColumnVector}, in place. */
  public NDArray subiColumnVector(NDArray vector) {
    return subi(asColumn(vector));
  }

  /** Returns each row times {@code vector}. */
  public NDArray mulRowVector(NDArray vector) {
    return mul(asRow(vector));
  }

  /** As {@link #mulRowVector}, in place. */
  public NDArray muliRowVector(NDArray vector) {
    return muli(asRow(vector));
  }

  /** Returns each column times {@code vector}. */
  public NDArray mulColumnVector(NDArray vector) {
    return mul(asColumn(vector));
  }

  /** As {@link #mulColumnVector}, in place. */
  public NDArray muliColumnVector(NDArray vector) {
    return muli(asColumn(vector));
  }

  /** Returns each row divided by {@code vector}. */
  public NDArray divRowVector(NDArray vector) {
    return div(asRow(vector));
  }

  /** As {@link #divRowVector}, in place. */
  public NDArray diviRowVector(NDArray vector) {
    return divi(asRow(vector));
  }

  /** Returns each column divided by {@code vector}. */
  public NDArray divColumnVector(NDArray vector) {
    return div(asColumn(vector));
  }

  /** As {@link #divColumnVector}, in place. */
  public NDArray diviColumnVector(NDArray vector) {
    return divi(asColumn(vector));
  }
}
