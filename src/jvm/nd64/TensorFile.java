package nd64;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/**
 * The tensors of an npy, npz or MXNet file, by position and by name.
 *
 * <p>The file is mapped rather than copied to the heap, and there is nothing to close.
 */
public final class TensorFile implements Iterable<Tensor> {
    private final List<Tensor> tensors;
    private final List<String> names;
    private final Map<String, Integer> positions = new HashMap<>();

    TensorFile(String file, List<Tensor> tensors, List<String> names) throws FormatException {
        this.tensors = Collections.unmodifiableList(tensors);
        this.names = Collections.unmodifiableList(names);
        for (String name : names) {
            if (positions.put(name, positions.size()) != null) {
                throw new FormatException(file, "the name '" + name + "' is used twice");
            }
        }
    }

    /** The same as {@link #load(Path)}. */
    public static TensorFile load(String path) throws IOException {
        return load(Path.of(path));
    }

    /**
     * Opens a file, telling its format from its content.
     *
     * @throws FormatException if the file is damaged or holds something unsupported
     */
    public static TensorFile load(Path path) throws IOException {
        String file = path.toString();
        Bytes bytes;
        try (FileChannel channel = FileChannel.open(path)) {
            bytes = Bytes.map(channel);
        }
        if (bytes.startsWith(NpyReader.MAGIC)) {
            return new TensorFile(file, List.of(NpyReader.read(new Cursor(file, bytes))), List.of());
        }
        if (bytes.startsWith("PK")) {
            return NpzReader.read(file, bytes);
        }
        if (MxnetReader.recognises(bytes)) {
            return MxnetReader.read(file, bytes);
        }
        throw new FormatException(file, describeForeign(bytes));
    }

    private static String describeForeign(Bytes bytes) {
        if (bytes.length() == 0) {
            return "the file is empty";
        }
        if (bytes.startsWith("version https://git-lfs")) {
            return "this is a Git LFS pointer; run `git lfs pull` to fetch the data";
        }
        return "not an npy, npz or MXNet file; `nd64 convert` turns other tensor files into npz";
    }

    /** The number of tensors. */
    public int size() {
        return tensors.size();
    }

    /** The names in file order; empty for a single array or a list. */
    public List<String> names() {
        return names;
    }

    /** The tensor at a position, or null for an uninitialised MXNet array. */
    public Tensor get(int position) {
        return tensors.get(position);
    }

    /**
     * The tensor with a name, or null for an uninitialised MXNet array.
     *
     * @throws NoSuchElementException if no tensor has that name
     */
    public Tensor get(String name) {
        Integer position = positions.get(name);
        if (position == null) {
            throw new NoSuchElementException("no tensor is named '" + name + "'; the names are " + names);
        }
        return get(position);
    }

    /** Lets Scala write {@code file(0)}. */
    public Tensor apply(int position) {
        return get(position);
    }

    /** Lets Scala write {@code file("weight")}. */
    public Tensor apply(String name) {
        return get(name);
    }

    @Override
    public Iterator<Tensor> iterator() {
        return tensors.iterator();
    }
}
