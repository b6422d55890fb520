package nd64;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Map.entry;

import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** NumPy's npy format, versions 1 to 3. */
final class NpyReader {
    static final String MAGIC = "\u0093NUMPY";

    private static final Pattern DESCR = Pattern.compile("'descr':\\s*(?:'([^']*)'|(\\[[^\\]]*\\]))");
    private static final Pattern FORTRAN = Pattern.compile("'fortran_order':\\s*(True|False)");
    private static final Pattern SHAPE = Pattern.compile("'shape':\\s*\\(([^)]*)\\)");

    /** The two ways MXNet 2 spells bfloat16, for which NumPy has no code. */
    private static final String MXNET_BFLOAT16 = "[('bfloat16', '<u2')]";
    private static final String BFLOAT16_CODE = "b2";

    private static final Map<String, DType> DTYPES = Map.ofEntries(
            entry("b1", DType.BOOL), entry(BFLOAT16_CODE, DType.BFLOAT16),
            entry("i1", DType.INT8), entry("i2", DType.INT16), entry("i4", DType.INT32), entry("i8", DType.INT64),
            entry("u1", DType.UINT8), entry("u2", DType.UINT16), entry("u4", DType.UINT32),
            entry("u8", DType.UINT64),
            entry("f2", DType.FLOAT16), entry("f4", DType.FLOAT32), entry("f8", DType.FLOAT64));

    private NpyReader() {}

    static Tensor read(Cursor in) throws FormatException {
        if (!in.take(MAGIC.length(), "the magic").startsWith(MAGIC)) {
            throw in.error("not an npy array");
        }
        long version = in.unsigned(2, LITTLE_ENDIAN, "the version") & 0xFF;
        if (version < 1 || version > 3) {
            throw in.error("unknown npy version " + version);
        }
        long length = in.unsigned(version == 1 ? 2 : 4, LITTLE_ENDIAN, "the header length");
        String header = in.text(length, ISO_8859_1, "the header");

        String descr = field(in, header, DESCR, "descr").replace(MXNET_BFLOAT16, "<" + BFLOAT16_CODE);
        DType dtype = descr.isEmpty() ? null : DTYPES.get(descr.substring(1));
        if (dtype == null || (dtype.itemSize() > 1 && "<>".indexOf(descr.charAt(0)) < 0)) {
            throw in.error("unsupported dtype " + descr + "; only real numbers and booleans can be read");
        }
        boolean fortran = field(in, header, FORTRAN, "fortran_order").equals("True");
        long[] shape = parseShape(in, field(in, header, SHAPE, "shape"));
        return in.tensor(dtype, shape, descr.charAt(0) == '>' ? BIG_ENDIAN : LITTLE_ENDIAN, fortran);
    }

    private static String field(Cursor in, String header, Pattern pattern, String key) throws FormatException {
        Matcher match = pattern.matcher(header);
        if (!match.find()) {
            throw in.error("the npy header has no valid '" + key + "'");
        }
        return match.group(1) != null ? match.group(1) : match.group(2);
    }

    private static long[] parseShape(Cursor in, String extents) throws FormatException {
        // Python 2 wrote its long integers with an L after them.
        String[] parts = extents.isBlank() ? new String[0] : extents.replace("L", "").strip().split(",");
        if (parts.length > Cursor.MAX_RANK) {
            throw in.error("rank " + parts.length + " is above the limit of " + Cursor.MAX_RANK);
        }
        try {
            return Arrays.stream(parts).map(String::strip).mapToLong(Long::parseLong).toArray();
        } catch (NumberFormatException notANumber) {
            throw in.error("impossible shape (" + extents + ")");
        }
    }
}
