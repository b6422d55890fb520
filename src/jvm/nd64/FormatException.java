package nd64;

import java.io.IOException;

/** A file that is damaged, or holds something this reader does not support. */
public final class FormatException extends IOException {
    private static final long serialVersionUID = 1L;

    FormatException(String file, String cause) {
        super(file + ": " + cause);
    }
}
