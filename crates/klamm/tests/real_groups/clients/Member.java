import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Prints what it is assigned and what it reads, until SIGTERM. Takes TOPIC,... NAME=VALUE... */
public class Member implements ConsumerRebalanceListener {
    private final Consumer<String, String> consumer;
    private volatile boolean stopping;

    private Member(Properties settings) {
        var text = new StringDeserializer();
        consumer = new KafkaConsumer<>(settings, text, text);
    }

    public static void main(String[] arguments) {
        var settings = new Properties();
        for (var setting : List.of(arguments).subList(1, arguments.length)) {
            var parts = setting.split("=", 2);
            settings.put(parts[0], parts[1]);
        }
        var member = new Member(settings);
        var closed = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            member.stopping = true;
            try {
                closed.await();
            } catch (InterruptedException error) {
                System.out.println("failed " + error);
            }
        }));
        try {
            member.run(List.of(arguments[0].split(",")));
        } catch (RuntimeException error) {
            System.out.println("failed " + error);
        } finally {
            closed.countDown();
        }
    }

    private void run(List<String> topics) {
        try (consumer) {
            consumer.subscribe(topics, this);
            while (!stopping) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    var partition = new TopicPartition(record.topic(), record.partition());
                    var place = partition + " " + record.offset();
                    System.out.println("read " + place + " " + record.value());
                }
            }
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        print("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        print("revoking", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        print("lost", partitions);
    }

    private static void print(String verb, Collection<TopicPartition> partitions) {
        var line = new StringBuilder(verb);
        partitions.forEach(partition -> line.append(' ').append(partition));
        System.out.println(line);
    }
}
