import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes seeded JSON events evenly over a topic's partitions. It also runs on the jars of Kafka 0.10.2. */
final class Fill {
    private static final String[] ACTIONS =
        {"view", "click", "add_to_cart", "purchase", "search", "scroll", "share", "sign_in"};
    private static final int ABORT_EVERY = 5;

    private final KafkaProducer<byte[], byte[]> producer;
    private final String topic;
    private final int partitions, size, headers;
    private final SplittableRandom random = new SplittableRandom(1);
    private final AtomicLong records = new AtomicLong(), checksum = new AtomicLong();
    private long sent;

    /** Answers with what a consumer of the committed records has to answer. */
    static String run(Job job) {
        int count = job.number("count"), transaction = job.number("transaction");
        Map<String, Object> config = new HashMap<>();
        config.put("bootstrap.servers", job.text("broker"));
        // Room for an open batch in each of thousands of partitions.
        config.put("buffer.memory", 256 << 20);
        // Sent one to a batch, a full buffer of records takes minutes to drain.
        config.put("delivery.timeout.ms", 1_800_000);
        for (String name : new String[] {"batch.size", "linger.ms", "compression.type"}) config.put(name, job.text(name));
        if (transaction > 0) config.put("transactional.id", job.text("topic"));
        else config.put("acks", "1");

        var fill = new Fill(job, new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()));
        if (transaction > 0) fill.sendTransactions(count, transaction);
        else fill.sendAtRate(count, job.number("rate"));
        fill.producer.close();
        return fill.records + " " + fill.checksum;
    }

    private Fill(Job job, KafkaProducer<byte[], byte[]> producer) {
        this.producer = producer;
        topic = job.text("topic");
        partitions = job.number("partitions");
        size = job.number("size");
        headers = job.number("headers");
        producer.partitionsFor(topic);
    }

    private void sendAtRate(int count, int rate) {
        long start = System.nanoTime();
        for (long n = 0; n < count; n++) {
            if (rate > 0) LockSupport.parkNanos(start + n * 1_000_000_000 / rate - System.nanoTime());
            send(true);
        }
    }

    private void sendTransactions(int count, int length) {
        producer.initTransactions();
        for (int index = 1, committed = 0; committed < count; index++) {
            boolean commits = index % ABORT_EVERY != 0;
            int records = Math.min(length, count - committed);
            producer.beginTransaction();
            for (int n = 0; n < records; n++) send(commits);
            // An abort would drop the records that are not sent yet.
            producer.flush();
            if (commits) {
                producer.commitTransaction();
                committed += records;
            } else {
                producer.abortTransaction();
            }
        }
    }

    private void send(boolean counts) {
        byte[] value = event(), key = Integer.toString(10_000_000 + random.nextInt(1_000_000)).getBytes();
        var record = new ProducerRecord<>(topic, (int) (sent++ % partitions), key, value);
        long sum = key.length + value.length + (value[value.length - 1] & 255);
        for (int index = 0; index < headers; index++) {
            byte[] trace = Long.toHexString(random.nextLong()).getBytes();
            record.headers().add("trace-" + index, trace);
            sum += trace.length;
        }
        long withoutOffset = sum;
        producer.send(record, (receipt, error) -> {
            if (error != null) Peer.fail(error);
            if (!counts) return;
            records.incrementAndGet();
            checksum.addAndGet(withoutOffset + receipt.offset());
        });
    }

    private byte[] event() {
        var json = new StringBuilder(size + 128);
        while (json.length() < size) {
            json.append("{\"user\":").append(random.nextInt(1_000_000))
                .append(",\"action\":\"").append(ACTIONS[random.nextInt(ACTIONS.length)])
                .append("\",\"item\":\"").append(Integer.toHexString(random.nextInt()))
                .append("\",\"price\":").append(random.nextInt(10_000))
                .append(",\"at\":").append(1_700_000_000_000L + sent)
                .append(",\"region\":\"eu-west-").append(random.nextInt(3)).append("\"}");
        }
        return json.substring(0, size).getBytes();
    }
}
