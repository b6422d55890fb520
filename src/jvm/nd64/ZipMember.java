package nd64;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** One stored or deflated file in a zip. */
final class ZipMember {
    private static final int STORED = 0;
    private static final int DEFLATED = 8;
    /** Larger members inflate into a temporary file, so the heap's size does not limit a tensor's. */
    private static final int MAX_ON_HEAP = 1 << 20;

    private final String origin;
    private final String name;
    private final int method;
    private final Bytes stored;
    private final long size;
    private final long checksum;

    ZipMember(String origin, String name, int method, Bytes stored, long size, long checksum) {
        this.origin = origin;
        this.name = name;
        this.method = method;
        this.stored = stored;
        this.size = size;
        this.checksum = checksum;
    }

    String name() {
        return name;
    }

    /** The member's content, once it has matched its checksum. */
    Cursor open() throws IOException {
        if (method != STORED && method != DEFLATED) {
            throw new FormatException(origin, "unsupported compression method " + method);
        }
        Bytes content = method == STORED ? stored : inflate();
        CRC32 crc = new CRC32();
        for (long done = 0; done < content.length(); ) {
            ByteBuffer piece = content.bufferAt(done);
            done += piece.remaining();
            crc.update(piece);
        }
        if (content.length() != size || crc.getValue() != checksum) {
            throw new FormatException(origin, "damaged: its size or checksum is not the one recorded");
        }
        return new Cursor(origin, content);
    }

    private Bytes inflate() throws IOException {
        if (size <= MAX_ON_HEAP) {
            ByteArrayOutputStream heap = new ByteArrayOutputStream();
            inflateTo(heap);
            return Bytes.wrap(heap.toByteArray());
        }
        try (FileChannel scratch =
                FileChannel.open(Files.createTempFile("nd64-", ".npy"), READ, WRITE, DELETE_ON_CLOSE)) {
            inflateTo(Channels.newOutputStream(scratch));
            return Bytes.map(scratch);
        }
    }

    private void inflateTo(OutputStream out) throws IOException {
        Inflater inflater = new Inflater(true);
        byte[] block = new byte[1 << 16];
        try {
            while (!inflater.finished() && inflater.getBytesWritten() <= size) {
                int count = inflater.inflate(block);
                out.write(block, 0, count);
                if (count == 0 && !inflater.finished()) {
                    if (!inflater.needsInput() || inflater.getBytesRead() == stored.length()) {
                        throw new FormatException(origin, "damaged: its compressed data ends early");
                    }
                    inflater.setInput(stored.bufferAt(inflater.getBytesRead()));
                }
            }
        } catch (DataFormatException invalid) {
            throw new FormatException(origin, "damaged compressed data: " + invalid.getMessage());
        } finally {
            inflater.end();
        }
    }
}
