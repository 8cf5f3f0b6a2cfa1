import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own clients on one partition. Arguments: broker, topic. Each line of stdin is a command,
 * whose answer ends with a line "ok NUMBER".
 */
public class Clients {
    static String broker;
    static TopicPartition partition;
    static Admin admin;
    static final Map<String, Producer<byte[], byte[]>> producers = new HashMap<>();
    static long sent;

    public static void main(String[] args) throws Exception {
        // It warns of each retry, and a transaction that starts right after another needs one.
        var sender = "org.apache.kafka.clients.producer.internals.Sender";
        System.setProperty("org.slf4j.simpleLogger.log." + sender, "error");
        broker = args[0];
        partition = new TopicPartition(args[1], 0);
        admin = Admin.create(Map.of("bootstrap.servers", broker));
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println("ok " + obey(line.split(" ")));
        }
    }

    static long obey(String[] words) throws Exception {
        switch (words[0]) {
            case "create" -> create(words[1]);
            case "begin" -> producer(words[1]).beginTransaction();
            case "commit" -> producer(words[1]).commitTransaction();
            case "abort" -> producer(words[1]).abortTransaction();
            case "send" -> { return send(words[1], Integer.parseInt(words[2])); }
            case "settle" -> { return settle(); }
            case "read" -> read(words[1]);
            case "delete" -> {
                var before = RecordsToDelete.beforeOffset(Long.parseLong(words[1]));
                var deletion = admin.deleteRecords(Map.of(partition, before));
                return deletion.lowWatermarks().get(partition).get().lowWatermark();
            }
            default -> throw new IllegalArgumentException(words[0]);
        }
        return 0;
    }

    static void create(String segmentBytes) throws Exception {
        var settings = Map.of("internal.segment.bytes", segmentBytes, "file.delete.delay.ms", "0");
        var topic = new NewTopic(partition.topic(), 1, (short) 1).configs(settings);
        admin.createTopics(List.of(topic)).all().get();
    }

    /** Every producer but "plain" is transactional. */
    static Producer<byte[], byte[]> producer(String name) {
        return producers.computeIfAbsent(name, unused -> {
            var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", broker));
            settings.put("linger.ms", 10_000);
            settings.put("transaction.timeout.ms", 600_000);
            if (!name.equals("plain")) settings.put("transactional.id", name);
            var bytes = new ByteArraySerializer();
            var producer = new KafkaProducer<>(settings, bytes, bytes);
            if (!name.equals("plain")) producer.initTransactions();
            return producer;
        });
    }

    /** Writes one batch, and returns its last offset. */
    static long send(String name, int count) throws Exception {
        java.util.concurrent.Future<RecordMetadata> last = null;
        for (int i = 0; i < count; i++) {
            byte[] value = String.format("%0100d", sent++).getBytes(UTF_8);
            var record = new ProducerRecord<>(partition.topic(), 0, name.getBytes(UTF_8), value);
            last = producer(name).send(record);
        }
        producer(name).flush();
        return last.get().offset();
    }

    /** Markers are written after a commit has returned. Waits for them, and returns the end offset. */
    static long settle() throws Exception {
        while (end(IsolationLevel.READ_COMMITTED) < end(IsolationLevel.READ_UNCOMMITTED)) {
            Thread.sleep(20);
        }
        return end(IsolationLevel.READ_UNCOMMITTED);
    }

    static long end(IsolationLevel level) throws Exception {
        var latest = Map.of(partition, OffsetSpec.latest());
        var offsets = admin.listOffsets(latest, new ListOffsetsOptions(level));
        return offsets.partitionResult(partition).get().offset();
    }

    /** Prints the whole partition in the form of `klamm consume --jsonl`. */
    static void read(String level) throws Exception {
        long end = settle();
        Map<String, Object> settings = Map.of("bootstrap.servers", broker, "isolation.level", level);
        var bytes = new ByteArrayDeserializer();
        var base64 = Base64.getEncoder();
        var lines = new StringBuilder();
        try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            while (consumer.position(partition) < end) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    lines.append("{\"topic\":\"" + record.topic() + "\",\"partition\":0")
                        .append(",\"offset\":" + record.offset())
                        .append(",\"timestamp\":" + record.timestamp())
                        .append(",\"timestamp_type\":\"create\"")
                        .append(",\"key\":\"" + base64.encodeToString(record.key()))
                        .append("\",\"value\":\"" + base64.encodeToString(record.value()))
                        .append("\",\"headers\":[]}\n");
                }
            }
        }
        System.out.print(lines);
    }
}
