import java.lang.Double.doubleToRawLongBits
import java.lang.Float.floatToRawIntBits
import java.nio.file.{Files, Path, Paths}
import java.security.MessageDigest

import scala.collection.JavaConverters._
import scala.util.{Failure, Random, Success, Try}

import nd64.{DType, FormatException, Tensor, TensorFile}

/** Reads files written by nd64 (first argument) and by NumPy and MXNet (second argument). */
object ReaderTest {
  def main(arguments: Array[String]): Unit = {
    val suite = new ReaderSuite(Paths.get(arguments(0)), Paths.get(arguments(1)))
    val failures = suite.tests.count { case (name, test) =>
      val outcome = Try(test())
      println(outcome.map(_ => s"ok      $name").recover { case cause => s"FAILED  $name: $cause" }.get)
      outcome.isFailure
    }
    sys.exit(if (failures == 0) 0 else 1)
  }
}

class ReaderSuite(samples: Path, corpus: Path) {
  val tests: Seq[(String, () => Unit)] = Seq(
    "every dtype in every container" -> everyDtype _,
    "lists of every MXNet version" -> lists _,
    "npy in both byte orders" -> byteOrders _,
    "a deflated member that is kept off the heap" -> longDeflated _,
    "tensors over 2 GiB" -> large _,
    "files written by NumPy and MXNet" -> foreignFiles _,
    "refusals name the cause" -> refusals _,
    "bad indices" -> badIndices _,
    "cut and corrupted files" -> damagedFiles _
  )

  private def sample(name: String) = TensorFile.load(samples.resolve(name))

  private def same[T](actual: T, expected: T): Unit = assert(actual == expected, s"$actual is not $expected")

  private def fails(kind: Class[_], words: String)(action: => Any): Unit = Try(action) match {
    case Failure(cause) => assert(kind.isInstance(cause) && cause.getMessage.contains(words), cause)
    case Success(value) => throw new AssertionError(s"got $value instead of an error about '$words'")
  }

  private def loadBytes(content: Array[Byte]): TensorFile = {
    val path = Files.write(Files.createTempFile(samples, "damaged", ""), content)
    try TensorFile.load(path) finally Files.delete(path)
  }

  def everyDtype(): Unit = for (name <- Seq("stored.npz", "deflated.npz", "big.npz", "dict.params")) {
    val file = sample(name)
    for (bits <- Seq(8, 16, 32, 64)) {
      same(file(s"int$bits").toLongArray.toSeq, Seq(-1L << (bits - 1), 1L, ~(-1L << (bits - 1))))
      same(file(s"uint$bits").toLongArray.toSeq, Seq(0L, 1L, -1L >>> (64 - bits)))
    }
    for (dtype <- Seq("float16", "float32", "float64")) {
      same(file(dtype).dtype.toString, dtype)
      same(file(dtype).toDoubleArray.take(4).toSeq, Seq(-1.5, math.pow(2, -24), 65504, Double.PositiveInfinity))
      assert(file(dtype).toFloatArray.last.isNaN)
    }
    same(file("uint64").getDouble(2), math.pow(2, 64))
    same(file("bool").toLongArray.toSeq, Seq(1L, 0L))
    same(file("größe").toLongArray.toSeq, Seq((1L << 53) + 1, -(1L << 62) - 1))
    for (i <- 0 until 4; j <- 0 until 3; k <- 0 until 2) {
      same(file("transposed").getLong(i, j, k), 12L * k + 4 * j + i)
    }
  }

  def lists(): Unit = for (name <- Seq("legacy.nd", "v1.nd", "v2.nd", "v3.nd", "list.npz")) {
    val file = sample(name)
    assert(file.names.isEmpty)
    same(file.asScala.map(_.toString).toList, List("float32[100, 50]", "int32[3]"))
    same(file(0).toFloatArray.sum, 5000f)
    same(file(1).toLongArray.toSeq, Seq(0L, 1L, 2L))
  }

  def byteOrders(): Unit =
    for (name <- Seq("little.npy", "big.npy")) same(sample(name)(0).toLongArray.toSeq, Seq(-1L, 784L))

  def longDeflated(): Unit = assert(sample("long.npz")("ramp").toLongArray.sameElements(0L until 1000000L))

  def large(): Unit = {
    val bytes = sample("large.npy")(0)
    same(bytes.size, (1L << 31) + 6)
    same(bytes.read((1L << 31) - 1, new Array[Long](3)).toSeq, Seq(0L, 5L, 0L))
    same(bytes.getLong(1, (1L << 30) + 2), 7L)
    fails(classOf[IllegalStateException], "in pieces")(bytes.toLongArray)

    val longs = sample("large.nd")(1)
    val marked = (longs.size - 64 until longs.size).filter(longs.longAt(_) != 0)
    same(marked.size, 2)
    for (index <- marked) same(longs.getLong(index), (1L << 60) + index)
  }

  def foreignFiles(): Unit = {
    val rows = Files.readAllLines(samples.resolve("corpus.tsv")).asScala.map(_.split("\t"))
    assert(rows.size > 100)
    for (Array(name, key, dtype, shape, sha256) <- rows) {
      val file = TensorFile.load(corpus.resolve(name))
      val tensor = if (key.startsWith("name=")) file(key.stripPrefix("name=")) else file(key.toInt)
      val found = Option(tensor).map(t => (t.dtype.toString, t.shape.mkString(","), digest(t)))
      same((name, key, found.getOrElse(("None", "", "None"))), (name, key, (dtype, shape, sha256)))
    }
  }

  private lazy val halfBits: Map[Long, Long] = (0L to 0x7C00L).flatMap { bits =>
    val (exponent, fraction) = ((bits >> 10).toInt, bits & 0x3FF)
    val value =
      if (exponent == 31) Double.PositiveInfinity
      else if (exponent == 0) fraction / 1024.0 * math.pow(2, -14)
      else (1 + fraction / 1024.0) * math.pow(2, exponent - 15)
    Seq(doubleToRawLongBits(value) -> bits, doubleToRawLongBits(-value) -> (bits | 0x8000))
  }.toMap

  /** The SHA-256 of the values, encoded again as little-endian elements of their dtype. */
  private def digest(tensor: Tensor): String = {
    val hash = MessageDigest.getInstance("SHA-256")
    for (position <- 0L until tensor.size) {
      val value = tensor.doubleAt(position)
      val bits: Long = tensor.dtype match {
        case DType.FLOAT64 => doubleToRawLongBits(value)
        case DType.FLOAT32 => floatToRawIntBits(value.toFloat)
        case DType.BFLOAT16 => floatToRawIntBits(value.toFloat) >>> 16
        case DType.FLOAT16 => if (value.isNaN) 0x7E00 else halfBits(doubleToRawLongBits(value))
        case _ => tensor.longAt(position)
      }
      for (byte <- 0 until tensor.dtype.itemSize) hash.update((bits >>> (8 * byte)).toByte)
    }
    hash.digest.map("%02x".format(_)).mkString
  }

  def refusals(): Unit = {
    val causes = Seq(
      "numpy/c8.npy" -> "unsupported dtype <c8",
      "numpy/object.npy" -> "unsupported dtype |O",
      "numpy/structured.npy" -> "unsupported dtype [",
      "numpy/object_member.npz" -> "member 'bad.npy'",
      "mxnet/1.9.1/sparse.params" -> "is sparse",
      "mxnet/2.0.0b1/npx_sparse.npz" -> "sparse arrays",
      "mxnet/1.9.1/classic_0d.nd" -> "0-d array",
      "onnx/raw_f32.pb" -> "not an npy, npz or MXNet file"
    )
    for ((name, words) <- causes) fails(classOf[FormatException], words)(TensorFile.load(corpus.resolve(name)))

    val list = Files.readAllBytes(samples.resolve("v2.nd"))
    fails(classOf[FormatException], "unknown dtype flag 99")(loadBytes(list.updated(60, 99.toByte)))
    fails(classOf[FormatException], "cut off")(loadBytes(list.take(1000)))
    fails(classOf[FormatException], "empty")(loadBytes(Array()))
    val archive = Files.readAllBytes(samples.resolve("list.npz"))
    fails(classOf[FormatException], "checksum")(loadBytes(archive.updated(1000, 99.toByte)))
  }

  def badIndices(): Unit = {
    val file = sample("stored.npz")
    fails(classOf[NoSuchElementException], "'missing'")(file("missing"))
    fails(classOf[IndexOutOfBoundsException], "[0, 3, 0]")(file("transposed").getLong(0, 3, 0))
    fails(classOf[IndexOutOfBoundsException], "[0]")(file("transposed").getLong(0))
    fails(classOf[IndexOutOfBoundsException], "24")(file("transposed").longAt(24))
    fails(classOf[IllegalStateException], "integers")(file("float32").getLong(0))
  }

  def damagedFiles(): Unit = {
    val random = new Random(64)
    val originals = Seq("deflated.npz", "dict.params", "big.npy").map(samples.resolve) ++
      Seq("numpy/zip64_directory.npz", "mxnet/big_endian/mixed_dict.params").map(corpus.resolve)
    for (content <- originals.map(Files.readAllBytes)) {
      for (length <- content.indices) fails(classOf[FormatException], "")(loadBytes(content.take(length)))
      for (_ <- 1 to 1000) {
        val corrupted = content.updated(random.nextInt(content.length), random.nextInt(256).toByte)
        try loadBytes(corrupted).asScala.filter(_ != null).foreach(_.toDoubleArray)
        catch { case _: FormatException => }
      }
    }
  }
}
