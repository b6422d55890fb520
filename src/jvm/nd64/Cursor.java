package nd64;

import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.util.Arrays;

/** Reads the fields of a header in turn, checking each against the bytes that are there. */
final class Cursor {
    static final int MAX_RANK = 64;
    static final int MAX_TENSORS = 1 << 20;
    private static final int MAX_TEXT = 1 << 20;

    private final String origin;
    private final Bytes bytes;
    private long position;

    /** @param origin the file, or the file and member, that errors should name */
    Cursor(String origin, Bytes bytes) {
        this.origin = origin;
        this.bytes = bytes;
    }

    FormatException error(String cause) {
        return new FormatException(origin, cause);
    }

    long position() {
        return position;
    }

    long remaining() {
        return bytes.length() - position;
    }

    /** A second cursor over the same bytes. */
    Cursor at(long offset) throws FormatException {
        Cursor other = new Cursor(origin, bytes);
        other.take(offset, "the data before offset " + Long.toUnsignedString(offset));
        return other;
    }

    Bytes take(long count, String what) throws FormatException {
        if (count < 0 || count > remaining()) {
            throw error("cut off or damaged: " + Long.toUnsignedString(count) + " bytes are needed for "
                    + what + " at offset " + position + ", but " + remaining() + " remain");
        }
        position += count;
        return bytes.slice(position - count, count);
    }

    long unsigned(int width, ByteOrder order, String what) throws FormatException {
        return take(width, what).bits(0, width, order);
    }

    String text(long count, Charset charset, String what) throws FormatException {
        Bytes encoded = take(count, what);
        if (count > MAX_TEXT) {
            throw error(what + " is " + count + " bytes long; the limit is " + MAX_TEXT);
        }
        byte[] copy = new byte[(int) count];
        for (int i = 0; i < copy.length; i++) {
            copy[i] = (byte) encoded.bits(i, 1, ByteOrder.BIG_ENDIAN);
        }
        return new String(copy, charset);
    }

    /** Takes the values of a tensor whose header has just been read. */
    Tensor tensor(DType dtype, long[] shape, ByteOrder order, boolean fortran) throws FormatException {
        long count = dtype.itemSize();
        for (long extent : shape) {
            if (extent < 0 || (extent > 0 && count > Long.MAX_VALUE / extent)) {
                throw error("impossible shape " + Arrays.toString(shape) + " before offset " + position);
            }
            count *= extent;
        }
        return new Tensor(dtype, shape, take(count, "the values"), order, fortran);
    }
}
