package org.ndfuse;

import java.io.InvalidObjectException;
import java.io.Serializable;

/**
 * What is serialised for an array, in version 1 of the form. Streams outlive releases, so these
 * fields must keep their names and meanings.
 */
final class SerialForm implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int PIECE_BYTES = 1 << 26;

  /** NumPy's name of the type. */
  private final String dtype;

  /** The shape of the array, or with {@code isTransposed}, of its transpose. */
  private final long[] shape;

  private final boolean isTransposed;

  /** The little-endian elements in C order, in pieces, since one Java array could not hold all. */
  private final byte[][] pieces;

  SerialForm(NDArray x) {
    isTransposed = x.ordering() == 'f';
    NDArray stored = isTransposed ? x.transpose() : x;
    dtype = Functions.toString(x.dataType());
    shape = stored.shape();
    long bytes = x.length() * x.dataType().width();
    pieces = new byte[(int) ((bytes + PIECE_BYTES - 1) / PIECE_BYTES)][];
    for (int i = 0; i < pieces.length; i++) {
      pieces[i] = new byte[(int) Math.min(PIECE_BYTES, bytes - (long) i * PIECE_BYTES)];
    }
    stored.copyInto(pieces, 1, x.dataType());
  }

  private Object readResolve() throws InvalidObjectException {
    try {
      DataType type = Functions.parseDtype(dtype);
      // A bool must be 0 or 1, and a stream may hold any byte.
      NDArray x = Factories.copyOf(pieces, 1, type == DataType.BOOL ? DataType.UBYTE : type, shape);
      return isTransposed ? x.castTo(type).transpose() : x.castTo(type);
    } catch (ShapeException | DTypeException | NullPointerException damage) {
      throw(InvalidObjectException) new InvalidObjectException("a damaged NDArray")
          .initCause(damage);
    }
  }
}
