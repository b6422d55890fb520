package nd64;

import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A read-only array of any size, safe to share between threads.
 *
 * <p>The {@code get} methods take one index per axis. The {@code At} methods take a flat position, which
 * counts elements in row-major order however the file stores them.
 */
public final class Tensor {
    private static final int MAX_JAVA_ARRAY = Integer.MAX_VALUE - 8;

    private final DType dtype;
    private final long[] shape;
    private final long size;
    private final Bytes values;
    private final ByteOrder order;
    private final boolean fortran;

    Tensor(DType dtype, long[] shape, Bytes values, ByteOrder order, boolean fortran) {
        this.dtype = dtype;
        this.shape = shape;
        this.size = values.length() / dtype.itemSize();
        this.values = values;
        this.order = order;
        this.fortran = fortran;
    }

    /** The element type. */
    public DType dtype() {
        return dtype;
    }

    /** The extent of each axis; empty for a scalar. */
    public long[] shape() {
        return shape.clone();
    }

    /** The number of elements. */
    public long size() {
        return size;
    }

    /** An element of any type, as the nearest double. */
    public double getDouble(long... index) {
        return doubleAt(flatten(index));
    }

    /** An element of an integer or boolean type, exactly; see {@link #longAt}. */
    public long getLong(long... index) {
        return longAt(flatten(index));
    }

    /** The element at a flat position, as the nearest double. */
    public double doubleAt(long position) {
        return dtype.realValue(bitsAt(position));
    }

    /**
     * The element at a flat position, exactly. A uint64 comes as its bits, for Java's unsigned methods.
     *
     * @throws IllegalStateException if the tensor holds floating-point values
     */
    public long longAt(long position) {
        if (dtype.isFloating()) {
            throw new IllegalStateException(this + " does not hold integers; read it as doubles or floats");
        }
        return dtype.integerValue(bitsAt(position));
    }

    /** Fills {@code target} with the elements from a flat position on, and returns it. */
    public double[] read(long position, double[] target) {
        Arrays.setAll(target, i -> doubleAt(position + i));
        return target;
    }

    /** Fills {@code target} with the elements from a flat position on, and returns it. */
    public long[] read(long position, long[] target) {
        Arrays.setAll(target, i -> longAt(position + i));
        return target;
    }

    /** Fills {@code target} with the elements from a flat position on, and returns it. */
    public float[] read(long position, float[] target) {
        for (int i = 0; i < target.length; i++) {
            target[i] = (float) doubleAt(position + i);
        }
        return target;
    }

    /** All elements in row-major order. */
    public double[] toDoubleArray() {
        return read(0, new double[javaLength()]);
    }

    /** All elements in row-major order. */
    public float[] toFloatArray() {
        return read(0, new float[javaLength()]);
    }

    /** All elements of an integer or boolean tensor in row-major order. */
    public long[] toLongArray() {
        return read(0, new long[javaLength()]);
    }

    @Override
    public String toString() {
        return dtype + Arrays.toString(shape);
    }

    private int javaLength() {
        if (size > MAX_JAVA_ARRAY) {
            throw new IllegalStateException(this + " is too long for one Java array; read() it in pieces");
        }
        return (int) size;
    }

    private long flatten(long[] index) {
        boolean inside = index.length == shape.length;
        long position = 0;
        for (int axis = 0; inside && axis < shape.length; axis++) {
            inside = index[axis] >= 0 && index[axis] < shape[axis];
            position = position * shape[axis] + index[axis];
        }
        if (!inside) {
            throw new IndexOutOfBoundsException("index " + Arrays.toString(index) + " is outside " + this);
        }
        return position;
    }

    private long bitsAt(long position) {
        if (position < 0 || position >= size) {
            throw new IndexOutOfBoundsException("position " + position + " is outside " + this);
        }
        long stored = fortran ? columnMajor(position) : position;
        return values.bits(stored * dtype.itemSize(), dtype.itemSize(), order);
    }

    private long columnMajor(long rowMajor) {
        long stored = 0;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            stored = stored * shape[axis] + rowMajor % shape[axis];
            rowMajor /= shape[axis];
        }
        return stored;
    }
}
