package nd64;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** MXNet's list container with dense records of every version, from hosts of either byte order. */
final class MxnetReader {
    private static final long MAGIC = 0x112;
    private static final long V1 = 0xF993FAC8L;
    private static final long V2 = 0xF993FAC9L;
    private static final long V3 = 0xF993FACAL;
    private static final int FIRST_RECORD = 24;

    private static final DType[] DTYPE_OF_FLAG = {
        DType.FLOAT32, DType.FLOAT64, DType.FLOAT16, DType.UINT8, DType.INT32, DType.INT8, DType.INT64,
        DType.BOOL, DType.INT16, DType.UINT16, DType.UINT32, DType.UINT64, DType.BFLOAT16,
    };

    private final Cursor in;
    /** The order of shapes, flags and values: that of the host which wrote the file. */
    private final ByteOrder host;
    /** The order of counts, name lengths and record magics, which MXNet 1.3 fixed as little-endian. */
    private final ByteOrder framing;
    private boolean mayHoldScalar;

    private MxnetReader(String file, Bytes bytes) {
        in = new Cursor(file, bytes);
        host = bytes.bits(0, 8, LITTLE_ENDIAN) == MAGIC ? LITTLE_ENDIAN : BIG_ENDIAN;
        boolean littleMagic =
                bytes.length() >= FIRST_RECORD + 4 && isRecordMagic(bytes.bits(FIRST_RECORD, 4, LITTLE_ENDIAN));
        framing = littleMagic ? LITTLE_ENDIAN : host;
    }

    static boolean recognises(Bytes bytes) {
        return bytes.length() >= 8
                && (bytes.bits(0, 8, LITTLE_ENDIAN) == MAGIC || bytes.bits(0, 8, BIG_ENDIAN) == MAGIC);
    }

    static TensorFile read(String file, Bytes bytes) throws FormatException {
        MxnetReader reader = new MxnetReader(file, bytes);
        try {
            List<Tensor> tensors = reader.readRecords();
            return new TensorFile(file, tensors, reader.readNames(tensors.size()));
        } catch (FormatException unreadable) {
            if (reader.mayHoldScalar) {
                throw reader.in.error("damaged, or holds a 0-d array in a V2 record, which MXNet cannot read either");
            }
            throw unreadable;
        }
    }

    private static boolean isRecordMagic(long word) {
        return word >= V1 && word <= V3;
    }

    private List<Tensor> readRecords() throws FormatException {
        in.take(16, "the header");
        long count = in.unsigned(8, framing, "the array count");
        if (count < 0 || count > Cursor.MAX_TENSORS) {
            throw in.error(Long.toUnsignedString(count) + " arrays are above the limit of " + Cursor.MAX_TENSORS);
        }
        List<Tensor> tensors = new ArrayList<>();
        while (tensors.size() < count) {
            tensors.add(readRecord("array " + tensors.size() + " at offset " + in.position()));
        }
        return tensors;
    }

    /** Returns null for an uninitialised array. */
    private Tensor readRecord(String which) throws FormatException {
        long first = in.unsigned(4, framing, "a record");
        boolean legacy = !isRecordMagic(first);
        if (first == V2 || first == V3) {
            int storageType = readInt("a storage type");
            if (storageType == 1 || storageType == 2) {
                throw in.error(which + " is sparse; `nd64 convert` makes it dense");
            }
            if (storageType != 0 && storageType != -1) {
                throw in.error(which + " has the unknown storage type " + storageType);
            }
        }
        long rank = legacy ? first : readInt("a rank");
        if (rank == (first == V3 ? -1 : 0)) {
            mayHoldScalar |= first == V2;
            return null;
        }
        if (rank < 0 || rank > Cursor.MAX_RANK) {
            throw in.error(which + " has the impossible rank " + rank);
        }
        long[] shape = new long[(int) rank];
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = in.unsigned(legacy ? 4 : 8, host, "a shape");
        }
        if (first == V3 && Arrays.stream(shape).anyMatch(extent -> extent == -1)) {
            return null;
        }
        in.take(8, "a device");
        int flag = readInt("a dtype flag");
        if (flag < 0 || flag >= DTYPE_OF_FLAG.length) {
            throw in.error(which + " has the unknown dtype flag " + flag);
        }
        return in.tensor(DTYPE_OF_FLAG[flag], shape, host, false);
    }

    private List<String> readNames(int arrays) throws FormatException {
        long count = in.unsigned(8, framing, "the name count");
        if (count != 0 && count != arrays) {
            throw in.error("damaged: " + Long.toUnsignedString(count) + " names for " + arrays + " arrays");
        }
        List<String> names = new ArrayList<>();
        while (names.size() < count) {
            names.add(in.text(in.unsigned(8, framing, "a name's length"), UTF_8, "a name"));
        }
        // A scalar's payload can pass for the names, but then the real ones are left over.
        if (mayHoldScalar && in.remaining() > 0) {
            throw in.error("bytes follow the names");
        }
        return names;
    }

    private int readInt(String what) throws FormatException {
        return (int) in.unsigned(4, host, what);
    }
}
