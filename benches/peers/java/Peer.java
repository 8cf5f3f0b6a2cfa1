import java.io.BufferedReader;
import java.io.InputStreamReader;

/** The Java client as a peer: one job for each line of stdin. See ../README.md. */
public final class Peer {
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> fail(error));
        var driver = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = driver.readLine()) != null; ) {
            var job = Job.parse(line);
            System.out.println(switch (job.text("mode")) {
                case "version" -> org.apache.kafka.common.utils.AppInfoParser.getVersion();
                case "produce" -> Produce.run(job);
                case "latency" -> Latency.run(job);
                default -> throw new IllegalArgumentException("unknown mode: " + line);
            });
        }
    }

    /** Ends the process from any thread. The client would swallow what a callback throws. */
    static void fail(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
