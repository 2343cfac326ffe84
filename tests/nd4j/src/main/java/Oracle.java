import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerMinMaxScaler;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.dataset.api.preprocessor.serializer.NormalizerSerializer;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.serde.binary.BinarySerde;

/**
 * Usage: Oracle OUT IN. Has ND4J write arrays into the folder OUT, with their descriptors in
 * shape_info.tsv. It also reads each file of the folder IN, and says what it found in read.tsv.
 */
public final class Oracle {
  private static final DataType[] TYPES = {DataType.BOOL, DataType.INT8, DataType.INT16,
      DataType.INT32, DataType.INT64, DataType.UINT8, DataType.UINT16, DataType.UINT32,
      DataType.UINT64, DataType.FLOAT16, DataType.BFLOAT16, DataType.FLOAT, DataType.DOUBLE};

  private static INDArray cube(DataType type) {
    INDArray counts = Nd4j.arange(24).castTo(DataType.DOUBLE).reshape(2, 3, 4);
    if (type == DataType.BOOL)
      return counts.fmod(3).neq(0);
    if (type.isFPType())
      return counts.sub(12).div(4).castTo(type);
    return (type.isSigned() ? counts.sub(12) : counts).mul(10).castTo(type);
  }

  private static Map<String, INDArray> forms(DataType type) {
    INDArray cube = cube(type);
    Map<String, INDArray> forms = new LinkedHashMap<>();
    forms.put("c", cube);
    forms.put("f", cube.dup('f'));
    forms.put("permuted", cube.permute(1, 2, 0));
    forms.put(
        "view", cube.get(NDArrayIndex.point(1), NDArrayIndex.all(), NDArrayIndex.interval(1, 3)));
    forms.put("vector", cube.reshape(24));
    forms.put("scalar", cube.getScalar(1, 2, 2).dup().castTo(type));
    forms.put("norows", Nd4j.create(type, 0, 3));
    forms.put("empty", Nd4j.empty(type));
    return forms;
  }

  private static void writeStream(File file, INDArray x) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Nd4j.write(x, new DataOutputStream(bytes));
    Files.write(file.toPath(), bytes.toByteArray());
  }

  private static void writeEachWay(String stem, INDArray x) throws IOException {
    writeStream(new File(stem + "-stream.bin"), x);
    Nd4j.writeTxt(x, stem + "-text.txt");
    // BinarySerde fails on these.
    if (x.isEmpty())
      return;
    BinarySerde.writeArrayToDisk(x, new File(stem + "-serde.bin"));
    if (!stem.endsWith("-c") && !stem.endsWith("-f"))
      return;
    for (String codec : new String[] {"GZIP", "NOOP"}) {
      INDArray packed = Nd4j.getCompressor().compress(x, codec);
      writeStream(new File(stem + "-stream" + codec + ".bin"), packed);
      BinarySerde.writeArrayToDisk(packed, new File(stem + "-serde" + codec + ".bin"));
    }
  }

  private static void writeOthers(File out) throws IOException {
    double infinity = Double.POSITIVE_INFINITY;
    Nd4j.writeTxt(
        Nd4j.createFromArray(Double.NaN, infinity, -infinity, 1e-300, 0.1), out + "/special.txt");
    Nd4j.writeTxt(Nd4j.createFromArray(Long.MAX_VALUE, Long.MIN_VALUE + 1), out + "/long.txt");
    INDArray x = cube(DataType.FLOAT).reshape(6, 4);
    new DataSet(x, x).save(new File(out, "same.bin"));
    DataSet masked = new DataSet(x, x.add(1), x.add(2), x.add(3));
    masked.setExampleMetaData(Arrays.asList("a", "b"));
    masked.save(new File(out, "masked.bin"));

    NormalizerStandardize standard = new NormalizerStandardize();
    standard.fitLabel(true);
    standard.fit(new DataSet(x, x.add(1)));
    NormalizerSerializer.getDefault().write(standard, new File(out, "standard.normalizer"));
    NormalizerMinMaxScaler range = new NormalizerMinMaxScaler(-1, 2);
    range.fit(new DataSet(x, x));
    NormalizerSerializer.getDefault().write(range, new File(out, "range.normalizer"));
  }

  private static String describe(INDArray x) {
    double[] values = x.length() == 0 || x.isEmpty()
        ? new double[0]
        : x.castTo(DataType.DOUBLE).dup('c').data().asDouble();
    return x.dataType() + "\t" + Arrays.toString(x.shape()) + "\t" + Arrays.toString(values);
  }

  public static void main(String[] arguments) throws IOException {
    File out = new File(arguments[0]);
    try (PrintWriter descriptors = new PrintWriter(new File(out, "shape_info.tsv"))) {
      for (DataType type : TYPES) {
        for (Map.Entry<String, INDArray> form : forms(type).entrySet()) {
          String name = type + "-" + form.getKey();
          descriptors.println(name + "\t" + Arrays.toString(form.getValue().shapeInfoJava()));
          writeEachWay(out + "/" + name, form.getValue());
        }
      }
    }
    writeOthers(out);
    try (PrintWriter found = new PrintWriter(new File(out, "read.tsv"))) {
      for (File file : new File(arguments[1]).listFiles()) {
        found.println(file.getName() + "\t" + describe(Nd4j.readBinary(file)));
      }
    }
  }
}
