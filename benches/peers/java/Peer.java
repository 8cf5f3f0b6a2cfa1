import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.kafka.common.utils.AppInfoParser;

/** The Java client as a peer: one job for each line of stdin. See ../README.md. */
public final class Peer {
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> fail(error));
        var driver = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = driver.readLine()) != null; ) {
            var job = Job.parse(line);
            switch (job.text("mode")) {
                case "version" -> System.out.println(AppInfoParser.getVersion());
                case "produce" -> System.out.println(Produce.run(job));
                case "latency" -> System.out.println(Latency.run(job));
                case "fill" -> System.out.println(Fill.run(job));
                case "consume" -> Consume.run(job);
                default -> throw new IllegalArgumentException("unknown mode: " + line);
            }
        }
    }

    /** Ends the process from any thread. The client would swallow what a callback throws. */
    static void fail(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
