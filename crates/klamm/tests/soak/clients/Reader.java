import java.io.PrintWriter;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Prints all that is committed in a topic, as a member would. Takes BROKERS TOPIC PARTITIONS. */
public class Reader {
    public static void main(String[] arguments) {
        var partitions = IntStream.range(0, Integer.parseInt(arguments[2]))
            .mapToObj(index -> new TopicPartition(arguments[1], index))
            .toList();
        // Under read_committed, the ends would stop short of a marker that is still on its way.
        Map<TopicPartition, Long> ends;
        try (var consumer = connect(arguments[0], "read_uncommitted")) {
            ends = consumer.endOffsets(partitions);
        }
        try (var consumer = connect(arguments[0], "read_committed");
                var output = new PrintWriter(System.out)) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            while (partitions.stream().anyMatch(it -> consumer.position(it) < ends.get(it))) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    var place = record.topic() + "-" + record.partition() + " " + record.offset();
                    output.println("read " + place + " " + Long.parseLong(record.value()));
                }
            }
        }
    }

    private static KafkaConsumer<String, String> connect(String brokers, String isolation) {
        var text = new StringDeserializer();
        return new KafkaConsumer<>(
            Map.of("bootstrap.servers", brokers, "isolation.level", isolation), text, text);
    }
}
