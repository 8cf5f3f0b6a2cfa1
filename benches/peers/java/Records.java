import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Keys and values, made ahead and used in turn. */
final class Records {
    private final byte[][] keys, values;
    private int key = -1, value = -1;

    Records(Job job) throws IOException {
        var lines = Files.readAllLines(Path.of(job.text("values")));
        values = lines.stream().map(Records::bytes).toArray(byte[][]::new);
        // Without keys, the only one stays null.
        keys = new byte[Math.max(job.number("keys"), 1)][];
        for (int i = 0; i < job.number("keys"); i++) keys[i] = bytes(Integer.toString(10_000_000 + i));
    }

    byte[] nextKey() {
        if (++key == keys.length) key = 0;
        return keys[key];
    }

    byte[] nextValue() {
        if (++value == values.length) value = 0;
        return values[value];
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
