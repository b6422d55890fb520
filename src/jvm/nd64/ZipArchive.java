package nd64;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** A zip's directory. {@code java.util.zip} hides where a member's bytes are, and mapping needs that. */
final class ZipArchive {
    private static final long LOCAL_HEADER = 0x04034B50;
    private static final long DIRECTORY_ENTRY = 0x02014B50;
    private static final long END_RECORD = 0x06054B50;
    private static final long END_RECORD_64 = 0x06064B50;
    private static final long LOCATOR_64 = 0x07064B50;
    private static final int END_RECORD_SIZE = 22;
    private static final int LOCATOR_SIZE = 20;
    private static final int MAX_COMMENT = 0xFFFF;
    private static final int EXTRA_64 = 1;
    private static final long SEE_EXTRA_64 = 0xFFFFFFFFL;

    private final String file;
    private final Cursor whole;
    private final String comment;
    private final List<ZipMember> members = new ArrayList<>();

    ZipArchive(String file, Bytes bytes) throws FormatException {
        this.file = file;
        this.whole = new Cursor(file, bytes);
        long endOffset = findEndRecord(bytes);
        Cursor in = whole.at(endOffset);
        Bytes end = in.take(END_RECORD_SIZE, "the end record");
        comment = in.text(field(end, 20, 2), ISO_8859_1, "the comment");
        long count = field(end, 10, 2);
        long directoryOffset = field(end, 16, 4);

        long locator = endOffset - LOCATOR_SIZE;
        if (locator >= 0 && field(bytes, locator, 4) == LOCATOR_64) {
            Bytes end64 = record(whole.at(field(bytes, locator + 8, 8)), END_RECORD_64, 56, "the zip64 record");
            count = field(end64, 32, 8);
            directoryOffset = field(end64, 48, 8);
        }
        if (count < 0 || count > Cursor.MAX_TENSORS) {
            throw in.error(Long.toUnsignedString(count) + " members are above the limit of " + Cursor.MAX_TENSORS);
        }
        Cursor directory = whole.at(directoryOffset);
        for (long i = 0; i < count; i++) {
            members.add(readEntry(directory));
        }
    }

    String comment() {
        return comment;
    }

    List<ZipMember> members() {
        return members;
    }

    private long findEndRecord(Bytes bytes) throws FormatException {
        long last = bytes.length() - END_RECORD_SIZE;
        for (long at = last; at >= Math.max(0, last - MAX_COMMENT); at--) {
            if (field(bytes, at, 4) == END_RECORD) {
                return at;
            }
        }
        throw whole.error("cut off or damaged: the zip directory is missing");
    }

    private ZipMember readEntry(Cursor directory) throws FormatException {
        Bytes entry = record(directory, DIRECTORY_ENTRY, 46, "a directory entry");
        String name = directory.text(field(entry, 28, 2), UTF_8, "a member's name");
        String origin = file + ", member '" + name + "'";
        Cursor wide = findExtra64(new Cursor(origin, directory.take(field(entry, 30, 2), "an extra field")));
        directory.take(field(entry, 32, 2), "a member's comment");
        if ((field(entry, 8, 2) & 1) != 0) {
            throw new FormatException(origin, "it is encrypted");
        }
        long size = widen(field(entry, 24, 4), wide);
        long storedSize = widen(field(entry, 20, 4), wide);

        // The local header's extra field need not be as long as the directory's.
        Cursor local = whole.at(widen(field(entry, 42, 4), wide));
        Bytes header = record(local, LOCAL_HEADER, 30, "the header of '" + name + "'");
        local.take(field(header, 26, 2) + field(header, 28, 2), "the header of '" + name + "'");
        Bytes stored = local.take(storedSize, "member '" + name + "'");
        return new ZipMember(origin, name, (int) field(entry, 10, 2), stored, size, field(entry, 16, 4));
    }

    /** Moves to the content of the zip64 extra field, or to the end if there is none. */
    private static Cursor findExtra64(Cursor extra) throws FormatException {
        while (extra.remaining() >= 4) {
            Bytes tag = extra.take(4, "an extra field");
            if (field(tag, 0, 2) == EXTRA_64) {
                break;
            }
            extra.take(field(tag, 2, 2), "an extra field");
        }
        return extra;
    }

    private static long widen(long narrow, Cursor extra64) throws FormatException {
        return narrow == SEE_EXTRA_64 ? extra64.unsigned(8, LITTLE_ENDIAN, "a zip64 field") : narrow;
    }

    private static Bytes record(Cursor in, long signature, int size, String what) throws FormatException {
        Bytes record = in.take(size, what);
        if (field(record, 0, 4) != signature) {
            throw in.error("damaged: " + what + " is not at offset " + (in.position() - size));
        }
        return record;
    }

    private static long field(Bytes record, long offset, int width) {
        return record.bits(offset, width, LITTLE_ENDIAN);
    }
}
