package nd64;

import java.util.Locale;

/** The element type of a {@link Tensor}. */
public enum DType {
    BOOL(1), INT8(1), INT16(2), INT32(4), INT64(8), UINT8(1), UINT16(2), UINT32(4), UINT64(8),
    FLOAT16(2), BFLOAT16(2), FLOAT32(4), FLOAT64(8);

    private final int itemSize;

    DType(int itemSize) {
        this.itemSize = itemSize;
    }

    /** Bytes per element. */
    public int itemSize() {
        return itemSize;
    }

    /** Whether this is one of the four floating-point types. */
    public boolean isFloating() {
        return this == FLOAT16 || this == BFLOAT16 || this == FLOAT32 || this == FLOAT64;
    }

    /** The name Python uses, such as {@code float32}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The value of an element of an integer or boolean type, given its zero-extended bits. */
    long integerValue(long bits) {
        switch (this) {
            case BOOL: return bits == 0 ? 0 : 1;
            case INT8: return (byte) bits;
            case INT16: return (short) bits;
            case INT32: return (int) bits;
            default: return bits;
        }
    }

    /** The double nearest to an element, given its zero-extended bits. */
    double realValue(long bits) {
        switch (this) {
            case FLOAT64: return Double.longBitsToDouble(bits);
            case FLOAT32: return Float.intBitsToFloat((int) bits);
            case BFLOAT16: return Float.intBitsToFloat((int) bits << 16);
            case FLOAT16: return halfValue((int) bits);
            // Halving keeps the lowest bit, so the result is rounded only once.
            case UINT64: return bits >= 0 ? bits : 2.0 * ((bits >>> 1) | (bits & 1));
            default: return integerValue(bits);
        }
    }

    private static double halfValue(int bits) {
        int exponent = (bits >> 10) & 0x1F;
        int fraction = bits & 0x3FF;
        double magnitude;
        if (exponent == 0x1F) {
            magnitude = fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
        } else if (exponent == 0) {
            magnitude = Math.scalb((double) fraction, -24);
        } else {
            magnitude = Math.scalb((double) (fraction | 0x400), exponent - 25);
        }
        return (bits & 0x8000) == 0 ? magnitude : -magnitude;
    }
}
