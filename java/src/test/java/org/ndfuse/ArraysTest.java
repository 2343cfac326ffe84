package org.ndfuse;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Elements in and out. The real ND4J is the oracle of the common calls, in the Python tests. */
class ArraysTest {
  private static byte[] serialized(Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    }
    return bytes.toByteArray();
  }

  private static NDArray read(byte[] bytes) throws IOException, ClassNotFoundException {
    return (NDArray) new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
  }

  @ParameterizedTest
  @EnumSource(DataType.class)
  void everyTypeAndOrderIsSerialized(DataType type) throws Exception {
    NDArray x = Nd.arange(6).reshape(2, 3).castTo(type);
    for (NDArray each :
        new NDArray[] {x, x.transpose(), x.getColumn(1), x.getScalar(4), Nd.zeros(type, 0, 2)}) {
      NDArray back = read(serialized(each));
      assertEquals(each, back);
      assertEquals(each.ordering(), back.ordering());
    }
  }

  @Test
  void damagedStreamsAreRefused() throws Exception {
    String bytes = new String(serialized(Nd.ones(4)), StandardCharsets.ISO_8859_1);
    for (String name : new String[] {"float32", "flout64"}) {
      byte[] damaged = bytes.replace("float64", name).getBytes(StandardCharsets.ISO_8859_1);
      assertThrows(InvalidObjectException.class, () -> read(damaged));
    }
  }

  @Test
  void javaArraysAreCopied() {
    double[][] rows = {{1, 2, 3}, {4, 5, 6}};
    NDArray x = Nd.create(rows);
    rows[0][0] = 9;
    assertArrayEquals(new double[][] {{1, 4}, {2, 5}, {3, 6}}, x.transpose().toDoubleMatrix());
    assertArrayEquals(
        new long[] {1, 0}, Nd.createFromArray(new boolean[] {true, false}).toLongVector());
    assertThrows(ShapeException.class, () -> Nd.create(new double[][] {{1, 2, 3}, {4}}));
    assertThrows(ShapeException.class, () -> Nd.create(new double[3], 1L << 40, 2));
  }

  @Test
  void directBuffersAreShared() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(32).order(ByteOrder.nativeOrder());
    NDArray x = Nd.wrap(buffer.position(8), DataType.DOUBLE, 3);
    buffer.putDouble(16, 5);
    NDArray doubled = x.mul(2);
    x.addi(1);
    assertEquals(6, buffer.getDouble(16));
    assertEquals(10, doubled.getDouble(1));
    assertThrows(ShapeException.class, () -> Nd.wrap(buffer, DataType.DOUBLE, 4));
    assertThrows(
        ArgumentException.class, () -> Nd.wrap(ByteBuffer.allocate(8), DataType.DOUBLE, 1));

    NDArray y = Nd.ones(100_000).add(1);
    ByteBuffer view = y.asByteBuffer().putDouble(8, 7);
    assertEquals(7, y.getDouble(1));
    y.close();
    Nd.getMemoryManager().invokeGc();
    assertEquals(2, view.getDouble(799_992));
  }

  @Test
  void numbersKeepTheirValues() {
    long odd = (1L << 60) + 1;
    assertEquals(odd, Nd.zeros(DataType.LONG, 2).putScalar(1, odd).getLong(1));
    assertEquals(odd + 1, Nd.scalar(odd).add(1).item());
    BigInteger huge = BigInteger.TWO.pow(64).subtract(BigInteger.ONE);
    assertEquals(huge, Nd.scalar(DataType.UINT64, huge).item());
    assertEquals(huge, Nd.zeros(DataType.UINT64, 1).add(huge).item());
    assertEquals(new Complex(2, 4), Nd.scalar(2.0).mul(new Complex(1, 2)).item());
    assertThrows(RangeException.class, () -> Nd.scalar(odd).getInt());
    assertThrows(DTypeException.class, () -> Nd.ones(DataType.INT, 9000).addi(0.5));
    assertEquals(0.5, Nd.ones(DataType.INT, 1).mul(0.5).getDouble(0));
  }

  @Test
  void theDefaultTypeCanBeSet() {
    assertEquals(DataType.DOUBLE, Nd.zeros(2).dataType());
    Nd.setDefaultDataTypes(DataType.FLOAT, DataType.FLOAT);
    try {
      for (NDArray x :
          new NDArray[] {Nd.zeros(2), Nd.rand(2), Nd.arange(2), Nd.linspace(0, 1, 2), Nd.eye(2)}) {
        assertEquals(DataType.FLOAT, x.dataType());
      }
    } finally {
      Nd.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    }
  }

  @Test
  void errorsAreTyped() {
    NDArray x = Nd.ones(2, 3);
    assertThrows(ShapeException.class, () -> x.add(Nd.ones(4)));
    assertThrows(IndexingException.class, () -> x.getDouble(2, 0));
    assertThrows(IndexingException.class, () -> x.getDouble(6));
    assertThrows(IndexingException.class, () -> x.putScalar(0, 3, 1.0));
    assertThrows(AxisException.class, () -> x.sum(2));
    assertThrows(NullPointerException.class, () -> x.add((NDArray) null));
    assertEquals(1, assertThrows(LinAlgException.class, () -> Linalg.inv(Nd.ones(2, 2))).pivot());
    FileException missing = assertThrows(FileException.class, () -> Nd.load("no such é.npy"));
    assertEquals(2, missing.errorNumber());
    assertTrue(missing.getMessage().contains("é"));
  }
}
