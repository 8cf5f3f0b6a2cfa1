import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** Reads a topic from its start. Keys and values are views of the fetched bytes, not copies. */
final class Consume {
    static void run(Job job) {
        long records = 0, checksum = 0, count = job.number("count");
        var consumer = connect(job);
        while (records < count) {
            var polled = consumer.poll(Duration.ofSeconds(1));
            records += polled.count();
            checksum += visit(polled);
        }
        System.out.println(records + " " + checksum);
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }

    /** A method of its own stays compiled from one job to the next. */
    private static long visit(ConsumerRecords<ByteBuffer, ByteBuffer> records) {
        long sum = 0;
        for (var record : records) {
            ByteBuffer key = record.key(), value = record.value();
            sum += record.offset() + key.remaining() + value.remaining() + (value.get(value.limit() - 1) & 255);
            for (var header : record.headers()) sum += header.value().length;
        }
        return sum;
    }

    private static KafkaConsumer<ByteBuffer, ByteBuffer> connect(Job job) {
        var config = job.config("isolation.level");
        config.put("check.crcs", true);
        config.put("auto.offset.reset", "earliest");
        config.put("max.poll.records", 5000);
        if (job.has("fetch.bytes")) config.put("max.partition.fetch.bytes", job.text("fetch.bytes"));
        if (job.has("group")) config.put("group.id", job.text("group"));
        if (job.has("ca")) {
            config.put("security.protocol", "SSL");
            config.put("ssl.truststore.type", "PEM");
            config.put("ssl.truststore.location", job.text("ca"));
        }

        var consumer = new KafkaConsumer<>(config, new ByteBufferDeserializer(), new ByteBufferDeserializer());
        String topic = job.text("topic");
        if (job.has("group")) {
            consumer.subscribe(List.of(topic));
        } else {
            var partitions = IntStream.range(0, job.number("partitions")).mapToObj(it -> new TopicPartition(topic, it)).toList();
            consumer.assign(partitions);
            partitions.forEach(partition -> consumer.seek(partition, 0));
        }
        return consumer;
    }
}
