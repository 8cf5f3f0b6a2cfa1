import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own clients, of 0.10.2 or of 4.3. Where their APIs differ, it goes by reflection.
 * Arguments: broker, and then "read TOPIC..." or "write TOPIC KEY...".
 */
public class Judge {
    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", args[0]));
        var rest = List.of(args).subList(2, args.length);
        if (args[1].equals("read")) read(settings, rest);
        else write(settings, rest.get(0), rest.subList(1, rest.size()));
    }

    static void write(Map<String, Object> settings, String topic, List<String> keys) throws Exception {
        // A topic that has only just been created may have no leader yet.
        settings.put("retries", 100);
        var text = new StringSerializer();
        try (var producer = new KafkaProducer<>(settings, text, text)) {
            for (var key : keys) producer.send(new ProducerRecord<>(topic, key, "v"));
        }
    }

    /** Prints every record as kcat's format "%t %p %o %T %K[%k]%S[%s]%h\n" does. */
    static void read(Map<String, Object> settings, List<String> topics) throws Exception {
        settings.put("enable.auto.commit", false);
        var text = new StringDeserializer();
        var lines = new StringBuilder();
        try (var consumer = new KafkaConsumer<>(settings, text, text)) {
            var partitions = new ArrayList<TopicPartition>();
            for (var topic : topics) {
                for (var it : consumer.partitionsFor(topic)) {
                    partitions.add(new TopicPartition(topic, it.partition()));
                }
            }
            consumer.assign(partitions);
            partitions.forEach(partition -> consumer.seek(partition, 0));
            var ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(it -> consumer.position(it) < ends.get(it))) {
                for (var record : poll(consumer)) {
                    lines.append(record.topic() + " " + record.partition() + " " + record.offset())
                        .append(" " + record.timestamp() + " " + field(record.key()))
                        .append(field(record.value()) + headers(record) + "\n");
                }
            }
        }
        System.out.print(lines);
    }

    static String field(String text) {
        return text == null ? "-1[]" : text.length() + "[" + text + "]";
    }

    @SuppressWarnings("unchecked")
    static ConsumerRecords<String, String> poll(KafkaConsumer<?, ?> consumer) throws Exception {
        try {
            var poll = KafkaConsumer.class.getMethod("poll", Duration.class);
            return (ConsumerRecords<String, String>) poll.invoke(consumer, Duration.ofMillis(200));
        } catch (NoSuchMethodException old) {
            var poll = KafkaConsumer.class.getMethod("poll", long.class);
            return (ConsumerRecords<String, String>) poll.invoke(consumer, 200L);
        }
    }

    static String headers(ConsumerRecord<?, ?> record) throws Exception {
        var shown = new StringJoiner(",");
        try {
            for (var header : (Iterable<?>) call(record, "headers")) {
                var value = (byte[]) call(header, "value");
                shown.add(call(header, "key") + "=" + (value == null ? "NULL" : new String(value)));
            }
        } catch (NoSuchMethodException old) {
            return "";
        }
        return shown.toString();
    }

    static Object call(Object target, String method) throws Exception {
        return target.getClass().getMethod(method).invoke(target);
    }
}
