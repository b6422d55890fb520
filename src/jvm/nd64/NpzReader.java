package nd64;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A zip of npy members, as NumPy, MXNet 2 and nd64 write it. */
final class NpzReader {
    private static final String SUFFIX = ".npy";

    private NpzReader() {}

    static TensorFile read(String file, Bytes bytes) throws IOException {
        ZipArchive archive = new ZipArchive(file, bytes);
        List<Tensor> tensors = new ArrayList<>();
        List<String> names = new ArrayList<>();
        for (ZipMember member : archive.members()) {
            String name = member.name();
            if (name.endsWith("/")) {
                continue;
            }
            if (!name.endsWith(SUFFIX)) {
                throw new FormatException(file, "member '" + name + "' is not an npy array");
            }
            Cursor content = member.open();
            try {
                tensors.add(NpyReader.read(content));
            } catch (FormatException unreadable) {
                // The member that gives a sparse array's layout holds text.
                if (name.equals("format.npy") || name.endsWith("/format.npy")) {
                    throw content.error("sparse arrays are not supported; `nd64 convert` makes them dense");
                }
                throw unreadable;
            }
            names.add(name.substring(0, name.length() - SUFFIX.length()));
        }
        boolean unnamed = archive.comment().equals("nd64:list") || archive.comment().equals("nd64:array");
        return new TensorFile(file, tensors, unnamed ? List.of() : names);
    }
}
