import java.io.IOException;
import java.io.OutputStream;
import java.util.*;
import java.util.concurrent.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Writes the numbers from 0 in transactions, of which it aborts a third, until its input closes.
 * Takes BROKERS TOPIC PARTITIONS SEED, and prints the lines of history/note.rs.
 */
public class Transactions {
    private static final int SIZE = 60;

    private final String topic;
    private final int partitions;
    private final Random random;
    private long next;

    private Transactions(String topic, int partitions, long seed) {
        this.topic = topic;
        this.partitions = partitions;
        random = new Random(seed);
    }

    public static void main(String[] arguments) throws Exception {
        var writer = new Transactions(
            arguments[1], Integer.parseInt(arguments[2]), Long.parseLong(arguments[3]));
        var input = new Thread(Transactions::drainInput);
        input.setDaemon(true);
        input.start();

        Map<String, Object> settings = Map.of(
            "bootstrap.servers", arguments[0],
            "transactional.id", "soak",
            "compression.type", "gzip",
            "request.timeout.ms", 5000);
        var text = new StringSerializer();
        // A new producer ends the transaction that a failed one left open.
        while (true) {
            try (var producer = new KafkaProducer<>(settings, text, text)) {
                producer.initTransactions();
                while (input.isAlive()) writer.transact(producer);
                return;
            } catch (KafkaException | ExecutionException error) {
                error.printStackTrace();
            }
        }
    }

    private static void drainInput() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException error) {
            error.printStackTrace();
        }
    }

    private void transact(Producer<String, String> producer) throws Exception {
        long first = next;
        next += SIZE;
        System.out.println("sending " + first + " " + next);
        producer.beginTransaction();
        var receipts = new ArrayList<Future<RecordMetadata>>();
        for (long number = first; number < next; number++) {
            int partition = (int) (number % partitions);
            receipts.add(producer.send(new ProducerRecord<>(topic, partition, null, "" + number)));
        }
        boolean aborts = random.nextInt(3) == 0;
        var lines = new StringBuilder();
        // Waiting puts the records in the log, where an early abort would only drop them.
        for (int index = 0; index < SIZE; index++) {
            var receipt = receipts.get(index).get();
            var place = receipt.partition() + " " + receipt.offset();
            lines.append(aborts ? "aborted " : "acked " + place + " ").append(first + index);
            lines.append('\n');
        }
        // Meanwhile the members fetch, and other records land behind these.
        Thread.sleep(300);
        if (aborts) {
            System.out.print(lines);
            producer.abortTransaction();
        } else {
            producer.commitTransaction();
            System.out.print(lines);
        }
    }
}
