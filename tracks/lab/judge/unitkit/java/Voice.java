package scoreline.unit;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.UUID;

/** Prints the lines that the Go package describes. No static field leads to it, so that the lab's code cannot find its token. */
final class Voice {
    private static final int FIELD_CHARS = 4000;

    private final FileOutputStream out = new FileOutputStream(FileDescriptor.out);
    private final String token = UUID.randomUUID().toString();

    Voice() {
        say("ready", "");
        say("stage");
    }

    synchronized void say(Object... fields) {
        StringBuilder line = new StringBuilder("\n").append(token);
        for (Object field : fields) {
            String text = String.valueOf(field);
            text = text.substring(0, Math.min(text.length(), FIELD_CHARS));
            line.append('\t').append(text.replace("%", "%25").replace("\t", "%09").replace("\n", "%0A"));
        }
        try {
            out.write(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            Runtime.getRuntime().halt(1);
        }
    }

    /** Says the last line, and ends the process whatever its other threads do. */
    synchronized void leave(Object... fields) {
        say(fields);
        Runtime.getRuntime().halt(0);
    }
}
