import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The name=value fields of one line from the driver. */
record Job(Map<String, String> fields) {
    static Job parse(String line) {
        var fields = new HashMap<String, String>();
        for (String field : line.split(" ")) {
            String[] pair = field.split("=", 2);
            fields.put(pair[0], pair[1]);
        }
        return new Job(fields);
    }

    boolean has(String name) {
        return fields.containsKey(name);
    }

    String text(String name) {
        return Objects.requireNonNull(fields.get(name), "the job has no " + name);
    }

    int number(String name) {
        return Integer.parseInt(text(name));
    }

    /** A client's configuration, with these fields under their own names. */
    Map<String, Object> config(String... names) {
        var config = new HashMap<String, Object>();
        config.put("bootstrap.servers", text("broker"));
        config.put("enable.metrics.push", false);
        // The system sizes the sockets' buffers, as it does for the other clients.
        config.put("send.buffer.bytes", -1);
        config.put("receive.buffer.bytes", -1);
        for (String name : names) config.put(name, text(name));
        return config;
    }
}
