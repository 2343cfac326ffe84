package org.ndfuse;

import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.Arrays;

/**
 * An n-dimensional array, with the methods of ND4J's {@code INDArray}.
 *
 * <pre>{@code
 * NDArray x = Nd.rand(1000, 3);
 * NDArray z = x.subRowVector(x.mean(0)).diviRowVector(x.std(0));
 * double first = z.getDouble(0, 0);
 * }</pre>
 *
 * <p>An op returns before its values exist. They are computed when they are read, together with the
 * ops before it. Operands are broadcast as in NumPy. A method whose name ends in {@code i} writes
 * to the array itself. Any thread may use an array, and it need never be closed.
 */
@SuppressWarnings("serial")
public final class NDArray extends Reductions implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The scope that will close it, or null. */
  transient Scope closer;

  NDArray(long id) {
    super(id);
    Scope.adopt(this);
  }

  /** Has this array outlast all the scopes that are open, and returns it. */
  public NDArray detach() {
    closer = null;
    return this;
  }

  /**
   * Returns whether the shapes are equal, and each pair of elements differs by at most {@code eps},
   * or by at most that share of the larger.
   */
  public boolean equalsWithEps(NDArray other, double eps) {
    if (!Arrays.equals(shape(), other.shape())) {
      return false;
    }
    NDArray same = other.toDevice(device());
    CloseOptions absolute = new CloseOptions().rtol(0).atol(eps).equalNan(true);
    CloseOptions relative = new CloseOptions().rtol(dataType().isFPType() ? eps : 0).atol(0);
    NDArray near = Functions.logicalOr(
        Functions.isclose(this, same, relative), Functions.isclose(same, this, relative));
    return Functions.logicalOr(near, Functions.isclose(this, same, absolute)).all();
  }

  /** Returns whether the types and shapes are equal, and {@link #equalsWithEps} holds for 1e-5. */
  @Override
  public boolean equals(Object other) {
    return other instanceof NDArray && dataType() == ((NDArray) other).dataType()
        && equalsWithEps((NDArray) other, 1e-5);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(shape()) + dataType().code;
  }

  /** Returns the values as NumPy prints them. */
  @Override
  public String toString() {
    return Functions.toString(this);
  }

  private Object writeReplace() {
    return new SerialForm(this);
  }

  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw new InvalidObjectException("an NDArray is read from its serial form");
  }
}
