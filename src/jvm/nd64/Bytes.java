package nd64;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/** An immutable run of bytes with 64-bit positions, made of buffers that each stay under Java's 2 GiB. */
final class Bytes {
    private static final int WINDOW_BITS = 30;
    private static final long WINDOW = 1L << WINDOW_BITS;

    private final ByteBuffer[] windows;
    private final long start;
    private final long length;

    private Bytes(ByteBuffer[] windows, long start, long length) {
        this.windows = windows;
        this.start = start;
        this.length = length;
    }

    /** Maps a whole file. The mapping outlives the channel. */
    static Bytes map(FileChannel file) throws IOException {
        long length = file.size();
        ByteBuffer[] windows = new ByteBuffer[(int) ((length + WINDOW - 1) >>> WINDOW_BITS)];
        for (int i = 0; i < windows.length; i++) {
            long from = i * WINDOW;
            // Windows overlap by one element, so an unaligned element is always whole in one of them.
            long size = Math.min(WINDOW + Long.BYTES, length - from);
            windows[i] = file.map(FileChannel.MapMode.READ_ONLY, from, size);
        }
        return new Bytes(windows, 0, length);
    }

    /** Wraps an array of less than 1 GiB. */
    static Bytes wrap(byte[] content) {
        return new Bytes(new ByteBuffer[] {ByteBuffer.wrap(content)}, 0, content.length);
    }

    long length() {
        return length;
    }

    Bytes slice(long from, long count) {
        return new Bytes(windows, start + from, count);
    }

    /** The unsigned integer of 1, 2, 4 or 8 bytes at a position. */
    long bits(long position, int width, ByteOrder order) {
        ByteBuffer window = windows[(int) ((start + position) >>> WINDOW_BITS)];
        int at = (int) ((start + position) & (WINDOW - 1));
        long bigEndian;
        switch (width) {
            case 1: return Byte.toUnsignedLong(window.get(at));
            case 2: bigEndian = Short.toUnsignedLong(window.getShort(at)); break;
            case 4: bigEndian = Integer.toUnsignedLong(window.getInt(at)); break;
            default: bigEndian = window.getLong(at);
        }
        return order == ByteOrder.BIG_ENDIAN ? bigEndian : Long.reverseBytes(bigEndian) >>> (64 - 8 * width);
    }

    /** As many of the bytes from a position on as one buffer can show. */
    ByteBuffer bufferAt(long position) {
        ByteBuffer view = windows[(int) ((start + position) >>> WINDOW_BITS)].duplicate();
        int at = (int) ((start + position) & (WINDOW - 1));
        return view.position(at).limit((int) Math.min(view.limit(), at + length - position));
    }

    /** Whether the content begins with these Latin-1 characters. */
    boolean startsWith(String prefix) {
        for (int i = 0; i < prefix.length(); i++) {
            if (i >= length || bits(i, 1, ByteOrder.BIG_ENDIAN) != prefix.charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
