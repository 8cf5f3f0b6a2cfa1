import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Sends at full speed. */
final class Produce {
    /** One callback serves all records. */
    static final Callback CHECK = (receipt, error) -> {
        if (error != null) Peer.fail(error);
    };

    static String run(Job job) throws Exception {
        var records = new Records(job);
        var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        String topic = job.text("topic");
        int count = job.number("count");
        try (var producer = connect(job)) {
            // Moving the records out of the young generation is no cost of the client's.
            System.gc();
            long start = System.nanoTime(), cpu = system.getProcessCpuTime();
            for (int i = 0; i < count; i++) send(producer, topic, records);
            producer.flush();
            return (System.nanoTime() - start) + " " + (system.getProcessCpuTime() - cpu);
        }
    }

    /** A method of its own stays compiled from one job to the next. */
    private static void send(KafkaProducer<byte[], byte[]> producer, String topic, Records records) {
        producer.send(new ProducerRecord<>(topic, records.nextKey(), records.nextValue()), CHECK);
    }

    /** A producer that has had one empty record acknowledged, so its start-up is over. */
    static KafkaProducer<byte[], byte[]> connect(Job job) throws Exception {
        var config = job.config(
            "acks", "enable.idempotence", "batch.size", "linger.ms", "compression.type", "buffer.memory");
        var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        producer.send(new ProducerRecord<>(job.text("topic"), new byte[0])).get();
        return producer;
    }
}
