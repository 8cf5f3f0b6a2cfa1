import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** Sends at a fixed rate, and times each record from when it was due to when a consumer has it. */
final class Latency {
    private static final int STAMP_BYTES = 16;

    private final String topic;
    private final long run, rate, start;
    /** By sequence number, and 0 until the record arrives. */
    private final long[] nanos;

    private Latency(Job job) {
        topic = job.text("topic");
        run = job.number("run");
        rate = job.number("rate");
        nanos = new long[job.number("count")];
        start = System.nanoTime();
    }

    static String run(Job job) throws Exception {
        var records = new Records(job);
        try (var producer = Produce.connect(job); var consumer = connect(job)) {
            System.gc();
            var latency = new Latency(job);
            var pacer = new Thread(() -> latency.send(producer, records));
            pacer.start();
            latency.receive(consumer);
            pacer.join();
            producer.flush();
            return Arrays.stream(latency.nanos).mapToObj(Long::toString).collect(Collectors.joining(" "));
        }
    }

    private static KafkaConsumer<ByteBuffer, ByteBuffer> connect(Job job) {
        var config = job.config("fetch.min.bytes", "fetch.max.wait.ms");
        // These deserializers copy nothing.
        var consumer = new KafkaConsumer<>(config, new ByteBufferDeserializer(), new ByteBufferDeserializer());
        var partitions = IntStream.range(0, job.number("partitions"))
            .mapToObj(index -> new TopicPartition(job.text("topic"), index))
            .toList();
        consumer.assign(partitions);
        consumer.seekToEnd(partitions);
        partitions.forEach(consumer::position);
        return consumer;
    }

    private long due(long sequence) {
        return start + sequence * 1_000_000_000L / rate;
    }

    private void send(KafkaProducer<byte[], byte[]> producer, Records records) {
        for (int sequence = 0; sequence < nanos.length; sequence++) {
            byte[] value = records.nextValue().clone();
            ByteBuffer.wrap(value).putLong(run).putLong(sequence);
            for (long wait; (wait = due(sequence) - System.nanoTime()) > 0; ) LockSupport.parkNanos(wait);
            producer.send(new ProducerRecord<>(topic, records.nextKey(), value), Produce.CHECK);
        }
    }

    private void receive(KafkaConsumer<ByteBuffer, ByteBuffer> consumer) {
        for (int missing = nanos.length; missing > 0; ) {
            var polled = consumer.poll(Duration.ofSeconds(10));
            long now = System.nanoTime();
            if (polled.isEmpty()) throw new IllegalStateException(missing + " records never arrived");
            for (var record : polled) {
                ByteBuffer value = record.value();
                if (value.remaining() < STAMP_BYTES || value.getLong() != run) continue;
                int sequence = (int) value.getLong();
                if (nanos[sequence] != 0) continue;
                nanos[sequence] = now - due(sequence);
                missing--;
            }
        }
    }
}
