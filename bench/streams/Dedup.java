import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * Parses audit lines, and passes on the first with each content. It stops after a given number.
 *
 * <p>Arguments: broker, input topic, output topic, number of lines, state folder, and the store:
 * "rocksdb" or "memory".
 */
public final class Dedup {
  private static final ObjectMapper JSON = new ObjectMapper().enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS);
  private static final byte[] SEEN = {1};

  private static byte[] contentId(byte[] line) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(JSON.writeValueAsBytes(JSON.readValue(line, Map.class)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  private static final class DropRepeats extends ContextualFixedKeyProcessor<byte[], byte[], byte[]> {
    private final CountDownLatch left;

    DropRepeats(CountDownLatch left) {
      this.left = left;
    }

    @Override
    public void process(FixedKeyRecord<byte[], byte[]> record) {
      KeyValueStore<byte[], byte[]> seen = context().getStateStore("seen");
      if (seen.putIfAbsent(record.key(), SEEN) == null) {
        context().forward(record);
      }
      left.countDown();
    }
  }

  public static void main(String[] args) throws InterruptedException {
    CountDownLatch left = new CountDownLatch(Integer.parseInt(args[3]));
    StreamsBuilder builder = new StreamsBuilder();
    builder.addStateStore(Stores.keyValueStoreBuilder(
        args[5].equals("memory") ? Stores.inMemoryKeyValueStore("seen") : Stores.persistentKeyValueStore("seen"),
        Serdes.ByteArray(), Serdes.ByteArray()));
    // The input has no keys, so equal lines meet only after a repartition.
    builder.<byte[], byte[]>stream(args[1])
        .selectKey((key, line) -> contentId(line))
        .repartition()
        .processValues(() -> new DropRepeats(left), "seen")
        .to(args[2]);

    Properties settings = new Properties();
    settings.putAll(Map.of(
        "application.id", args[2] + "-app",
        "bootstrap.servers", args[0],
        "state.dir", args[4],
        "num.stream.threads", Runtime.getRuntime().availableProcessors(),
        "default.key.serde", Serdes.ByteArraySerde.class,
        "default.value.serde", Serdes.ByteArraySerde.class,
        "producer.compression.type", "snappy",
        "producer.batch.size", 256 << 10));
    try (KafkaStreams streams = new KafkaStreams(builder.build(), settings)) {
      streams.setUncaughtExceptionHandler(failure -> {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
        return null;
      });
      streams.start();
      left.await();
    }
  }
}
